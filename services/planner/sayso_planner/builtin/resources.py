"""The kinds of thing that an API holds, and which operation's reply supplies which."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass

from sayso.openapi.model import Api, Operation, Schema
from sayso.openapi.search import stems
from sayso_planner.builtin.paths import (
    KEY_WORDS,
    NAME_WORDS,
    SELF_SEGMENTS,
    head_noun,
    outline,
    parameter_nouns,
    segments,
)
from sayso_planner.builtin.shapes import element_of, shape_of

Place = tuple[str, ...]

_DEPTH = 3
_COMMON_FIELDS = frozenset({"id", "name", "type", "url", "uri", "href", "description", "created_at", "updated_at"})
_LEAST_LIKENESS = 0.3
_NAMED_BY_KEY = 1.2
_NAMED_BY_PATH = 0.3


@dataclass(frozen=True)
class Supply:
    """Things of one kind in a reply."""

    kinds: frozenset[str]
    # The keys that lead to them. Lists on the way are passed through.
    places: tuple[Place, ...]
    fields: frozenset[str]
    # Part of another thing's record, rather than what the operation is for.
    nested: bool = False
    many: bool = True
    # No list lies on the way to it, so there is no first or last.
    single: bool = False


class Resources:
    def __init__(self, api: Api) -> None:
        self._outlines = {outline(operation.path) for operation in api.operations}
        self._readable = {outline(operation.path) for operation in api.operations if not operation.write}
        self.kinds: set[str] = set()
        self._records: dict[str, set[str]] = {}
        for operation in api.operations:
            names = [p.name for p in operation.parameters if p.location == "path" and not shape_of(p.schema).choices]
            self.kinds.update(noun for name in names for noun in parameter_nouns(operation.path, name)[:1])
            if not operation.write and (kind := self.record_kind(operation)):
                self._records.setdefault(kind, set()).update(shape_of(operation.reply).fields)
        self._spread = Counter(field for fields in self._records.values() for field in fields)
        self._likenesses: dict[frozenset[str], dict[str, float]] = {}

    def is_own(self, operation: Operation) -> bool:
        """Whether the path is about the caller: `/me/...`, or `/user/...` where `/user` itself can be read."""
        parts = segments(operation.path)
        if any(segment.words and set(segment.words) <= SELF_SEGMENTS for segment in parts):
            return True
        return bool(parts) and parts[0].text == "user" and ("user",) in self._readable

    def record_kind(self, operation: Operation) -> str:
        """The kind whose single record the path addresses, if any."""
        parts = segments(operation.path)
        if not parts or not parts[-1].parameter or element_of(shape := shape_of(operation.reply)) is not shape:
            return ""
        declared = next((p for p in operation.parameters if p.name == parts[-1].parameter), None)
        if declared and shape_of(declared.schema).choices:
            return ""
        return next(iter(parameter_nouns(operation.path, parts[-1].parameter)), "")

    def supplies(self, operation: Operation, selected: str = "") -> list[Supply]:
        """`selected` is the kind that a parameter of the call asks for."""
        found = list(self._walk(operation, operation.reply, (), nested=False))
        if selected:
            fitting = [supply for supply in found if selected in stems(" ".join(supply.places[0]))]
            fitting = fitting or [supply for supply in found if selected in supply.kinds] or found
            found = [Supply(frozenset({selected}), supply.places, supply.fields) for supply in fitting]
        if not found and not shape_of(operation.reply).fields:
            nouns = [word for segment in segments(operation.path) for word in segment.words]
            named = selected or next((noun for noun in reversed(nouns) if noun in self.kinds), "")
            if named and (selected or named in nouns[-1:] or "search" in nouns):
                found = [Supply(frozenset({named}), ((),), frozenset())]
        merged: dict[tuple[frozenset[str], bool], Supply] = {}
        for supply in found:
            if known := merged.get((supply.kinds, supply.nested)):
                supply = Supply(supply.kinds, known.places + supply.places, known.fields | supply.fields, supply.nested)
            merged[supply.kinds, supply.nested] = supply
        return list(merged.values())

    def _walk(
        self, operation: Operation, schema: Schema | None, place: Place, nested: bool, single: bool = True
    ) -> Iterator[Supply]:
        whole = shape_of(schema)
        shape = element_of(whole)
        single &= whole is shape
        fields = frozenset(shape.fields)
        kinds = self._classify(operation, fields, place, whole is not shape, nested) if fields else frozenset()
        if kinds:
            yield Supply(kinds, (place,), fields, nested, many=bool(place) or whole is not shape, single=single)
        # Lists abbreviate their items, so only a thing's own record is trusted for what it holds.
        if len(place) < _DEPTH and (
            not kinds or (not place and whole is shape) or (single and not nested and self.is_own(operation))
        ):
            for name, child in shape.fields.items():
                if child.get("type") not in ("string", "integer", "boolean", "number"):
                    yield from self._walk(operation, child, (*place, name), nested or bool(kinds), single)

    def _classify(
        self, operation: Operation, fields: frozenset[str], place: Place, many: bool, nested: bool
    ) -> frozenset[str]:
        if not any(word in KEY_WORDS or word in NAME_WORDS for field in fields for word in stems(field)[-1:]):
            return frozenset()
        parts, keys = segments(operation.path), [word for key in place for word in stems(key)[-1:]]
        if not place and not many:
            if record := self.record_kind(operation):
                return frozenset({record})
            if not operation.write and any(segment.parameter for segment in parts):
                return frozenset()
        is_caller = not place and not many and self.is_own(operation) and len(parts) == 1
        if "user" in self.kinds and (is_caller or keys[-1:] in (["by"], ["owner"])):
            return frozenset({"user"})
        nouns = [] if nested else [word for segment in parts for word in segment.words]
        kinds = {*self._likeliest(fields, keys, nouns)}
        is_home = (*outline(operation.path), "{}") in self._outlines and not place[1:]
        if not nested and (many or (operation.write and not place)) and (is_home or not kinds):
            kinds.add(keys[-1] if keys and keys[-1] in nouns else head_noun(operation.path))
        return frozenset(kinds)

    def _likeliest(self, fields: frozenset[str], keys: list[str], nouns: list[str]) -> list[str]:
        """The kind that objects are of, if their fields, the keys that lead to them or the path's nouns tell."""
        likeness = dict(self._likeness(fields))
        for word in self.kinds.intersection(keys):
            likeness[word] = likeness.get(word, 0) + _NAMED_BY_KEY
        for word in self._records.keys() & nouns:
            if len(fields & self._records[word]) > len(fields) / 2 and (fields - _COMMON_FIELDS or "search" in nouns):
                likeness[word] = likeness.get(word, 0) + _NAMED_BY_PATH + (word == nouns[-1]) / 10
        best = max(sorted(likeness), key=likeness.__getitem__, default="")
        return [best] if likeness.get(best, 0) >= _LEAST_LIKENESS else []

    def _likeness(self, fields: frozenset[str]) -> dict[str, float]:
        """How much of an object each kind's record covers. Rare fields say more."""
        if fields not in self._likenesses:
            weight = {field: 1 / max(self._spread[field], 1) ** 0.5 for field in fields}
            self._likenesses[fields] = {
                kind: sum(weight[field] for field in shared) / sum(weight.values()) + len(shared) / len(record) / 10
                for kind, record in self._records.items()
                if len((shared := fields & record) - _COMMON_FIELDS) >= 2 or fields == record
            }
        return self._likenesses[fields]
