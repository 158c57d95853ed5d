"""Picks the operations that a request may need, and writes each in a few lines."""

import re
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from sayso.config import Config
from sayso.openapi import Catalog
from sayso.openapi.model import Operation, Schema
from sayso.openapi.search import METHODS_OF_VERBS, OperationSearch, stems, words
from sayso.render.text import shorten
from sayso_planner.validator.fields import branches, is_id, name_words, properties

_CANDIDATES = 80
# Quoted text is a value, and its words would find the wrong operations.
_QUOTED = re.compile(r""""[^"]*"|“[^”]*”|(?<!\w)'[^']*'(?!\w)""")
_SEARCH_WORDS = frozenset({"search", "find", "lookup", "query"})
_OPTIONAL_FIELDS = 8


class Menu:
    def __init__(self, config: Config, catalog: Catalog) -> None:
        self._search = OperationSearch(config, catalog)
        self._operations = list(catalog.operations)
        self._several_apis = len(catalog.apis) > 1
        self._reads = {(each.api, each.path): each for each in self._operations if not each.write}
        # The reads that need no id, with the words of their paths.
        self._finders = [(read, set(name_words(read.path))) for read in self._reads.values() if "{" not in read.path]

    def for_request(self, text: str, first: Sequence[Operation], characters: int) -> dict[Operation, str]:
        """The best operations whose descriptions fit, each followed by the lookups that supply its ids."""
        ranked = [*first, *self._ranked(_QUOTED.sub(" ", text))]
        if len(self._operations) <= _CANDIDATES or not ranked:
            ranked += self._operations[:_CANDIDATES]
        said = set(name_words(text[:2000]))
        chosen: dict[Operation, str] = {}
        for operation in dict.fromkeys(each for best in ranked for each in (best, *self._suppliers(best))):
            entry = shorten(self._describe(operation, said, max(characters // 400, _OPTIONAL_FIELDS)), characters)
            if len(entry) > characters - sum(map(len, chosen.values())):
                break
            chosen[operation] = entry
        return chosen

    def _ranked(self, text: str) -> list[Operation]:
        """The search's order, except that "close the order" puts a PATCH whose path ends in orders first."""
        methods = {method for word in words(text) for method in METHODS_OF_VERBS.get(word, ())} - {"GET"}
        said = set(stems(text))

        def named(operation: Operation) -> bool:
            nouns = stems(re.sub(r"\{.*?\}", " ", operation.path))
            return operation.method in methods and not said.isdisjoint(nouns[-1:])

        return sorted(self._search.top(text, _CANDIDATES), key=lambda operation: not named(operation))

    def _suppliers(self, operation: Operation) -> Iterator[Operation]:
        collection, templated, rest = operation.path.rpartition("/{")
        nouns = {word for name in required_by(operation) if is_id(name) for word in name_words(name)} - {"id"}
        if templated:
            yield from filter(None, [self._reads.get((operation.api, collection))])
            nouns |= {*name_words(collection.rpartition("/")[2]), *name_words(rest.partition("}")[0])} - {"id"}
        finders = [(read, terms) for read, terms in self._finders if read.api == operation.api]
        # A search for the noun, a plain list of it, or the API's one search for everything.
        fitting = [read for read, terms in finders if terms & nouns and len(terms - nouns - _SEARCH_WORDS) <= 1]
        fitting += [read for read, terms in finders if nouns and terms and terms <= _SEARCH_WORDS]
        yield from (read for read, terms in finders if "user" in nouns and terms == {"me"})
        yield from sorted(fitting, key=lambda read: _SEARCH_WORDS.isdisjoint(name_words(read.path)))[:2]

    def _describe(self, operation: Operation, said: set[str], most: int) -> str:
        api = f" (api: {operation.api})" if self._several_apis else ""
        lines = [
            f"{operation.method} {operation.path}{api} [{'write' if operation.write else 'read'}] {purpose(operation)}"
        ]
        for place, schema in inputs(operation).items():
            if place != "path_params":
                lines.append(f"  {place}: {_outline(schema, said, most)}")
        return "\n".join(lines)


def purpose(operation: Operation) -> str:
    sentence = re.split(r"(?<=\.)\s", operation.summary or operation.description, maxsplit=1)[0]
    return shorten(" ".join(sentence.split()), 100)


def inputs(operation: Operation) -> dict[str, Schema]:
    """The schema of each part of a step that the operation takes."""
    places: dict[str, Schema] = {}
    # The executor follows pages by itself.
    page = operation.paging.parameter if operation.paging else None
    wanted = [each for each in operation.parameters if each.required or each.name != page]
    for place, location in (("path_params", "path"), ("query", "query"), ("headers", "header")):
        if declared := [parameter for parameter in wanted if parameter.location == location]:
            places[place] = {
                "type": "object",
                "properties": {parameter.name: parameter.schema for parameter in declared},
                "required": [parameter.name for parameter in declared if parameter.required],
            }
    if operation.body:
        places["body"] = operation.body.schema
    return places


def required_in(schemas: Iterable[Schema]) -> list[str]:
    return [name for schema in schemas if isinstance(schema.get("required"), list) for name in schema["required"]]


def stated(schemas: Iterable[Schema], keyword: str) -> Any:
    return next((schema[keyword] for schema in schemas if keyword in schema), None)


def required_by(operation: Operation) -> list[str]:
    return required_in(branches(inputs(operation).values()))


def _outline(schema: Any, said: set[str], most: int, depth: int = 0) -> str:
    """Such as `{title*: string, state: open|closed}`. Of the optional fields, the `most` nearest to the request."""
    schemas = branches([schema])
    if isinstance(choices := stated(schemas, "enum"), list):
        return shorten("|".join(map(str, choices)), 160)
    if depth < 3 and (items := stated(schemas, "items")):
        return f"[{_outline(items, said, most, depth + 1)}]"
    if depth < 3 and (fields := properties(schemas)):
        required = [name for name in dict.fromkeys(required_in(schemas)) if name in fields]
        optional = [
            name for name in fields if name not in required and not stated(branches([fields[name]]), "readOnly")
        ]
        optional.sort(key=lambda name: (not _mentioned(name, said), len(name_words(name))))
        shown = [
            f"{name}{'*' * (name in required)}: {_outline(fields[name], said, most, depth + 1)}"
            for name in (*required, *optional[: most >> depth])
        ]
        return f"{{{', '.join(shown)}}}"
    kind = "date-time" if stated(schemas, "format") == "date-time" else stated(schemas, "type") or "any"
    return "|".join(map(str, kind)) if isinstance(kind, list) else str(kind)


def _mentioned(name: str, said: set[str]) -> bool:
    return not {word[:5] for word in name_words(name)}.isdisjoint(word[:5] for word in said)
