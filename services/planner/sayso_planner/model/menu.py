"""Picks the operations that a request may need."""

import re
from collections.abc import Iterator, Sequence

from sayso.config import Config
from sayso.openapi import Catalog
from sayso.openapi.model import Operation
from sayso.openapi.search import OperationSearch
from sayso.render.text import shorten
from sayso_planner.model.describing import in_brief, required_by
from sayso_planner.validator.fields import is_id, name_words

_CANDIDATES = 80
# Quoted text is a value, and its words would find the wrong operations.
_QUOTED = re.compile(r""""[^"]*"|“[^”]*”|(?<!\w)'[^']*'(?!\w)""")
_SEARCH_WORDS = frozenset({"search", "find", "lookup", "query"})
_OPTIONAL_FIELDS = 8


class Menu:
    def __init__(self, config: Config, catalog: Catalog) -> None:
        self._search = OperationSearch(config, catalog)
        self._operations = list(catalog.operations)
        self.several_apis = len(catalog.apis) > 1
        self._reads = {(each.api, each.path): each for each in self._operations if not each.write}
        # The reads that need no id, with the words of their paths.
        self._finders = [(read, set(name_words(read.path))) for read in self._reads.values() if "{" not in read.path]

    def for_request(self, text: str, first: Sequence[Operation], characters: int) -> dict[Operation, str]:
        """The best operations whose descriptions fit, each followed by the lookups that supply its ids."""
        ranked = [*first, *self.ranked(_QUOTED.sub(" ", text))]
        if len(self._operations) <= _CANDIDATES or not ranked:
            ranked += self._operations[:_CANDIDATES]
        said = set(name_words(text[:2000]))
        chosen: dict[Operation, str] = {}
        for operation in dict.fromkeys(each for best in ranked for each in (best, *self._suppliers(best))):
            entry = in_brief(operation, said, max(characters // 400, _OPTIONAL_FIELDS), self.several_apis)
            # One large operation must not crowd out the rest.
            entry = shorten(entry, characters // 3)
            if len(entry) > characters - sum(map(len, chosen.values())):
                break
            chosen[operation] = entry
        return chosen

    def ranked(self, text: str) -> list[Operation]:
        return self._search.top(text, _CANDIDATES)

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
