"""The tools with which a model reads the catalog and the lookups' results. None of them calls an API."""

from collections.abc import Iterator, Sequence
from typing import Any

import jmespath
from jmespath.exceptions import JMESPathError
from pydantic import BaseModel, ConfigDict, Field, ValidationError
from pydantic_ai import ToolDefinition

from sayso.errors import StepError
from sayso.model.formats import problems
from sayso.model.steps import Step
from sayso.openapi import Catalog
from sayso_planner.interface import Lookup
from sayso_planner.model.describing import heading, in_full
from sayso_planner.model.excerpts import excerpt
from sayso_planner.model.menu import Menu

_FOUND = 15
# Each multi-select can multiply the size of a result.
_MOST_MULTI_SELECTS = 3


class Search(BaseModel):
    """Find operations by a few words, such as "refund payment"."""

    model_config = ConfigDict(title="search_operations")

    query: str = Field(max_length=500)


class Read(BaseModel):
    """Read one operation in full: its description, and each field's type, unit, format and choices."""

    model_config = ConfigDict(title="read_operation")

    method: str = Field(min_length=1)
    path: str = Field(min_length=1)
    api: str = Field("", description="Needed when there are several APIs.")
    field: str = Field("", description="Only this part, such as body.owner, where it was shown as {…}.")


class Filter(BaseModel):
    """Apply a JMESPath expression to the whole result of a lookup that has run."""

    model_config = ConfigDict(title="filter_result")

    lookup: int = Field(description="The lookup's number, from 1.")
    expression: str = Field(max_length=300, description="Such as items[?contains(name, 'mug')].{id: id, name: name}")


_TOOLS: dict[str, type[BaseModel]] = {str(tool.model_config["title"]): tool for tool in (Search, Read, Filter)}
DEFINITIONS = [
    ToolDefinition(name=name, description=tool.__doc__, parameters_json_schema=tool.model_json_schema())
    for name, tool in _TOOLS.items()
]


class Tools:
    def __init__(self, catalog: Catalog, menu: Menu, lookups: Sequence[Lookup], request: str, characters: int) -> None:
        """`characters` bounds each result."""
        self._catalog = catalog
        self._menu = menu
        self._lookups = lookups
        self._request = request
        self._characters = characters

    def run(self, name: str, arguments: str) -> str:
        """The result, or what was wrong with the call."""
        if name not in _TOOLS:
            return f"There is no such tool. Use plan, {', '.join(_TOOLS)}."
        try:
            match _TOOLS[name].model_validate_json(arguments):
                case Search() as search:
                    return self._search(search)
                case Read() as read:
                    return self._read(read)
                case call:
                    assert isinstance(call, Filter)
                    return self._filter(call)
        except ValidationError as error:
            return problems(error)
        except (StepError, JMESPathError, TypeError, RecursionError) as error:
            return str(error)

    def _search(self, call: Search) -> str:
        found = self._menu.ranked(call.query)[:_FOUND]
        return "\n".join(heading(each, self._menu.several_apis) for each in found) or "Nothing found. Try other words."

    def _read(self, call: Read) -> str:
        api = call.api or None if self._menu.several_apis else None
        operation = self._catalog.find(Step(api=api, method=call.method, path=call.path))
        return in_full(
            operation, self._menu.several_apis, self._characters, call.field.split(".") if call.field else ()
        )

    def _filter(self, call: Filter) -> str:
        if not 0 < call.lookup <= len(self._lookups):
            return f"{len(self._lookups)} lookups have run. Propose one with `plan` if you need another."
        expression = jmespath.compile(call.expression)
        if sum(kind.startswith("multi_select") for kind in _kinds(expression.parsed)) > _MOST_MULTI_SELECTS:
            return f"Use at most {_MOST_MULTI_SELECTS} multi-selects."
        lookup = self._lookups[call.lookup - 1]
        cut = "" if lookup.complete else " (the list goes on past the pages that were fetched)"
        return excerpt(expression.search(lookup.reply), self._request, self._characters) + cut


def _kinds(node: Any) -> Iterator[str]:
    if isinstance(node, dict):
        yield node["type"]
        for child in node["children"]:
            yield from _kinds(child)
