"""The values of a step, one by one."""

import dataclasses
from collections.abc import Iterator
from itertools import islice
from typing import Any

from sayso.model.steps import Source, Step, leaves
from sayso_planner.validator.fields import Field, text_of
from sayso_planner.validator.records import flattened


@dataclasses.dataclass
class Value:
    """One value of a plan, and what is known of it."""

    step: int
    pointer: str
    content: Any
    field: Field
    # None only for a flag, a null or an empty value that nobody asked for.
    source: Source | None = None
    # Whether it only repeats the record that was read.
    kept: bool = False
    # The number that the record has in its place.
    old: str = ""
    # The records that supplied it.
    holders: list[dict[str, Any]] = dataclasses.field(default_factory=list)

    @property
    def traits(self) -> list[str]:
        """What those records hold, by any of which the user may have picked them."""
        found = (item for holder in self.holders for keys, item in islice(flattened(holder), 200) if len(keys) < 3)
        return [text_of(item) for item in found if type(item) in (str, int, float) and str(item).strip()]

    @property
    def text(self) -> str:
        """Empty for what people do not type as it is sent."""
        return (
            text_of(self.content)
            if type(self.content) is not bool and isinstance(self.content, str | int | float)
            else ""
        )

    @property
    def is_setting(self) -> bool:
        """A flag or a choice that the plan sets of its own accord."""
        chosen = str(self.content).lower() in ("true", "false") or bool(
            self.source and self.source.kind in ("document", "model")
        )
        return chosen and not self.kept and self.field.location != "path_params"


def values_of(step: Step) -> list[tuple[str, Any]]:
    """The step's leaves, and its empty lists."""
    return [*leaves(step), *_empty_lists("/query", step.query), *_empty_lists("/body", step.body)]


def _empty_lists(pointer: str, content: Any) -> Iterator[tuple[str, Any]]:
    if content == []:
        yield pointer, content
    elif isinstance(content, dict | list):
        for key, item in content.items() if isinstance(content, dict) else enumerate(content):
            yield from _empty_lists(f"{pointer}/{str(key).replace('~', '~0').replace('/', '~1')}", item)
