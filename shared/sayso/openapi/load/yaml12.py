"""Reads YAML by the 1.2 core schema, in which `NO` and dates are text, within bounds of depth and size."""

import re
import sys
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import yaml

from sayso.openapi.tolerant import DocumentError

DEPTH = 200
TOO_DEEP = f"it is nested more than {DEPTH} levels deep; flatten it with $ref"
# Aliases may grow a document to this many values, and ten more for each of its characters.
_EXPANDED_VALUES = 500_000

_WORDS = {
    spelling: value
    for word, value in {"": None, "~": None, "null": None, "true": True, "false": False}.items()
    for spelling in (word, word.title(), word.upper())
}
# Digits with a leading zero stay text, so that a code keeps its zeros. A schema's type turns them into a number.
_INTEGER = re.compile(r"[-+]?(?:0|[1-9][0-9]{0,999})|0o[0-7]{1,999}|0x[0-9a-fA-F]{1,999}")
_FLOAT = re.compile(r"[-+]?(?=.*[.eE])(?:\.[0-9]+|[0-9]+(?:\.[0-9]*)?)(?:[eE][-+]?[0-9]+)?")
_TYPED = {f"tag:yaml.org,2002:{name}" for name in ("null", "bool", "int", "float")}


def _scalar(event: yaml.ScalarEvent, decimal: Callable[[str], float]) -> Any:
    value: str = event.value
    if event.tag not in _TYPED and (event.style or event.tag):
        return value
    if value in _WORDS:
        return _WORDS[value]
    if value[0] in "0123456789+-.":
        if _INTEGER.fullmatch(value):
            return int(value, 0)
        if _FLOAT.fullmatch(value) and abs(float(value)) <= sys.float_info.max:
            return decimal(value)
    return value


@dataclass(slots=True)
class _Open:
    """A mapping or sequence whose end has not come yet."""

    value: Any
    anchor: str | None
    first: int
    key: str | None = None
    merged: bool = False
    # In quotes, `<<` is a key like any other.
    quoted_key: bool = False


class Builder:
    """Builds values from the parser's events. PyYAML's own composer follows YAML 1.1, and recurses in C."""

    def __init__(self, source: str, decimal: Callable[[str], float] = float) -> None:
        self._decimal = decimal
        self._parser: Any = getattr(yaml, "CBaseLoader", yaml.BaseLoader)(source)
        self._most = _EXPANDED_VALUES + 10 * len(source)
        self._count = 0
        self._anchors: dict[str, tuple[Any, int]] = {}
        self._open = [_Open([], None, 0)]
        self._repeated: list[str] = []

    def build(self) -> tuple[Any, list[str]]:
        while (event := self._parser.get_event()) is not None:
            kind = type(event)
            if kind is yaml.ScalarEvent:
                self._take_scalar(event)
            elif kind is yaml.MappingStartEvent or kind is yaml.SequenceStartEvent:
                if len(self._open) > DEPTH:
                    raise DocumentError(TOO_DEEP)
                self._open.append(_Open({} if kind is yaml.MappingStartEvent else [], event.anchor, self._count))
                self._count += 1
            elif kind is yaml.MappingEndEvent or kind is yaml.SequenceEndEvent:
                closed = self._open.pop()
                if closed.anchor:
                    self._anchors[closed.anchor] = closed.value, self._count - closed.first
                self._add(closed.value)
            elif kind is yaml.AliasEvent:
                self._take_alias(event)
        documents = [document for document in self._open[0].value if document is not None]
        if len(documents) > 1:
            raise DocumentError("it holds several YAML documents; give each its own file")
        return documents[0] if documents else None, self._repeated

    def _take_scalar(self, event: yaml.ScalarEvent) -> None:
        self._count += 1
        if event.anchor:
            self._anchors[event.anchor] = _scalar(event, self._decimal), 1 + len(event.value) // 100
        parent = self._open[-1]
        if parent.key is None and type(parent.value) is dict:
            parent.key, parent.quoted_key = sys.intern(event.value), bool(event.style)
        else:
            self._add(_scalar(event, self._decimal))

    def _take_alias(self, event: Any) -> None:
        if event.anchor not in self._anchors:
            line = event.start_mark.line + 1
            raise DocumentError(f"the alias on line {line} names no finished anchor; write a cycle with $ref")
        value, size = self._anchors[event.anchor]
        self._count += size
        if self._count > self._most:
            raise DocumentError(f"its YAML aliases expand to more than {self._most:,} values; use $ref instead")
        self._add(value)

    def _add(self, value: Any) -> None:
        parent = self._open[-1]
        if type(parent.value) is list:
            parent.value.append(value)
        elif parent.key is None:
            # A template such as {{name}} in an example reads as a mapping that is used as a key.
            parent.key = "?" if isinstance(value, dict | list) else str(value)
        else:
            if parent.key == "<<" and not parent.quoted_key:
                _merge(parent.value, value)
                parent.merged = True
            else:
                if parent.key in parent.value and not parent.merged:
                    self._repeated.append(parent.key)
                parent.value[parent.key] = value
            parent.key = None


def _merge(into: dict[str, Any], merged: Any) -> None:
    for other in merged if isinstance(merged, list) else [merged]:
        if isinstance(other, dict):
            into.update({key: value for key, value in other.items() if key not in into})
