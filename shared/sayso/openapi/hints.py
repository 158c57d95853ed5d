"""The parts of a refusal that help a person mend the mistake."""

import difflib
import heapq
from collections.abc import Collection
from itertools import pairwise
from typing import Any

from sayso.model import jsontext
from sayso.render.text import shorten

_LISTED = 12


def quoted(value: Any) -> str:
    return shorten(jsontext.dumps(value, default=str), 80)


def listed(names: Collection[str]) -> str:
    more = f" and {len(names) - _LISTED} more" if len(names) > _LISTED else ""
    return ", ".join(shorten(name, 120) for name in list(names)[:_LISTED]) + more


def nearest(wrong: str, names: Collection[str], most: int = 1) -> list[str]:
    wrong, by_lower = wrong[:200].lower(), {name[:200].lower(): name for name in names}
    # difflib takes seconds over thousands of paths, so it sees only those that share the most pairs of letters.
    pairs = set(pairwise(wrong))
    likely = heapq.nlargest(50, by_lower, key=lambda name: len(pairs.intersection(pairwise(name))) - len(name) / 4)
    return [by_lower[name] for name in difflib.get_close_matches(wrong, likely, most, cutoff=0.7)]


def suggestion(wrong: str, names: Collection[str], otherwise: str = "leave it out") -> str:
    if close := nearest(wrong, names):
        return f"did you mean {close[0]}?"
    return f"use one of {listed(names)}" if names else otherwise
