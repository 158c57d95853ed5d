"""One line of what `sayso check` says."""

from typing import Literal, NamedTuple


class Finding(NamedTuple):
    # A note is advice that a sound configuration may leave unheeded.
    level: Literal["ok", "note", "warning", "problem"]
    text: str
