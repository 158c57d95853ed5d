"""Turns a document's bytes into JSON values, whether it is JSON or YAML 1.2."""

import codecs
import json
import re
import sys
from dataclasses import dataclass
from typing import Any

import yaml

from sayso.catalog.tolerant import DocumentError

DEPTH = 200
TOO_DEEP = f"it is nested more than {DEPTH} levels deep; flatten it with $ref"
# Aliases may grow a document to this many values, and ten more for each of its characters.
_EXPANDED_VALUES = 500_000

# libyaml refuses the controls, and takes the three separators for line breaks, which they are not in YAML 1.2.
_UNREADABLE = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\u2028\u2029\ufffe\uffff]")
_SURROGATE_ESCAPE = re.compile(r"\\\\|\\u[dD][89abAB]\w\w\\u[dD][c-fC-F]\w\w|\\u[dD][89a-fA-F]\w\w")
_WORDS = {
    spelling: value
    for word, value in {"": None, "~": None, "null": None, "true": True, "false": False}.items()
    for spelling in (word, word.title(), word.upper())
}
# Digits with a leading zero stay text, so that a code keeps its zeros. A schema's type turns them into a number.
_INTEGER = re.compile(r"[-+]?(?:0|[1-9][0-9]{0,999})|0o[0-7]{1,999}|0x[0-9a-fA-F]{1,999}")
_FLOAT = re.compile(r"[-+]?(?=.*[.eE])(?:\.[0-9]+|[0-9]+(?:\.[0-9]*)?)(?:[eE][-+]?[0-9]+)?")
_TYPED = {f"tag:yaml.org,2002:{name}" for name in ("null", "bool", "int", "float")}


def parse(content: bytes, name: str) -> Any:
    source = _decode(content)
    start = source.lstrip()[:2]
    if start.startswith("<") and start != "<<":
        raise DocumentError("it is a web page or XML; give the address of the JSON or YAML document itself")
    if start.startswith(("{", "[")):
        try:
            return json.loads(_join_surrogates(source), strict=False, parse_constant=str)
        except RecursionError:
            raise DocumentError(TOO_DEEP) from None
        except ValueError as error:
            if not name.lower().endswith((".yaml", ".yml")):
                raise DocumentError(f"it is not valid JSON: {error}") from None
    try:
        return _parse_yaml(_UNREADABLE.sub(" ", source))
    except yaml.MarkedYAMLError as error:
        # Newer versions of libyaml have a bound of their own, which their look-ahead reaches first.
        if "nesting depth" in str(error.problem):
            raise DocumentError(TOO_DEEP) from None
        place = f": line {mark.line + 1} column {mark.column + 1}" if (mark := error.problem_mark) else ""
        raise DocumentError(f"it is not valid YAML: {error.problem}{place}") from None
    except (yaml.YAMLError, UnicodeError):
        raise DocumentError("it is neither JSON nor YAML") from None


def _decode(content: bytes) -> str:
    try:
        return content.decode(json.detect_encoding(content))
    except UnicodeDecodeError:
        stripped = content.removeprefix(codecs.BOM_UTF8)
        return stripped.decode("utf-8" if stripped != content else "cp1252", errors="replace")


def _join_surrogates(source: str) -> str:
    """Write escaped pairs as their character, and replace a lone half, which could never be stored or sent."""

    def joined(found: re.Match[str]) -> str:
        try:
            return bytes.fromhex(found[0].replace("\\u", "")).decode("utf-16-be", errors="replace")
        except ValueError:
            return found[0]

    return _SURROGATE_ESCAPE.sub(joined, source)


def _parse_yaml(source: str) -> Any:
    try:
        return _Builder(source).build()
    except yaml.MarkedYAMLError as error:
        if "Unicode character escape" not in str(error.problem):
            raise
        return _Builder(_join_surrogates(source)).build()


def _scalar(event: yaml.ScalarEvent) -> Any:
    value: str = event.value
    if event.tag not in _TYPED and (event.style or event.tag):
        return value
    if value in _WORDS:
        return _WORDS[value]
    if value[0] in "0123456789+-.":
        if _INTEGER.fullmatch(value):
            return int(value, 0)
        if _FLOAT.fullmatch(value) and abs(float(value)) <= sys.float_info.max:
            return float(value)
    return value


@dataclass(slots=True)
class _Open:
    """A mapping or sequence whose end has not come yet."""

    value: Any
    anchor: str | None
    first: int
    key: str | None = None


class _Builder:
    """Builds values from the parser's events. PyYAML's own composer follows YAML 1.1, and recurses in C."""

    def __init__(self, source: str) -> None:
        self._parser: Any = getattr(yaml, "CBaseLoader", yaml.BaseLoader)(source)
        self._most = _EXPANDED_VALUES + 10 * len(source)
        self._count = 0
        self._anchors: dict[str, tuple[Any, int]] = {}
        self._open = [_Open([], None, 0)]

    def build(self) -> Any:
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
        return documents[0] if documents else None

    def _take_scalar(self, event: yaml.ScalarEvent) -> None:
        self._count += 1
        if event.anchor:
            self._anchors[event.anchor] = _scalar(event), 1 + len(event.value) // 100
        parent = self._open[-1]
        if parent.key is None and type(parent.value) is dict:
            parent.key = sys.intern(event.value)
        else:
            self._add(_scalar(event))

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
            if parent.key == "<<":
                _merge(parent.value, value)
            else:
                parent.value[parent.key] = value
            parent.key = None


def _merge(into: dict[str, Any], merged: Any) -> None:
    for other in merged if isinstance(merged, list) else [merged]:
        if isinstance(other, dict):
            into.update({key: value for key, value in other.items() if key not in into})
