"""Writes checked values as the target and headers of a request."""

import re
from collections.abc import Iterable, Iterator
from typing import Any
from urllib.parse import unquote

from sayso.errors import StepError
from sayso.model import jsontext
from sayso.openapi.encode import styles
from sayso.openapi.encode.pending import Pending
from sayso.openapi.encode.styles import StyleError
from sayso.openapi.model import Operation, Parameter
from sayso.openapi.reserved import Reserved
from sayso.openapi.templates import VARIABLE, Template, escape_literal

Values = dict[Parameter, Any]

TARGET_BYTES = 64 * 1024
FIELDS = {"path": "path_params", "query": "query", "header": "headers"}
_CONTROL = re.compile("[\x00-\x08\x0a-\x1f\x7f\x85\u2028\u2029]")


def field_of(parameter: Parameter) -> str:
    return f"{FIELDS[parameter.location]}.{parameter.name}"


def _text(parameter: Parameter, value: Any, escape: styles.Escape) -> str:
    try:
        return styles.segment_text(parameter, value, escape)
    except StyleError as error:
        raise StepError(field_of(parameter), str(error)) from None


def path_texts(values: Values) -> dict[str, str]:
    texts = {}
    for parameter, value in values.items():
        if value == "":
            raise StepError(field_of(parameter), "must not be empty, since that would call another endpoint")
        if not parameter.spans_segments:
            texts[parameter.name] = _text(parameter, value, styles.escape)
        elif isinstance(value, Pending):
            texts[parameter.name] = value.placeholder(spans_segments=True)
        else:
            texts[parameter.name] = _text(parameter, value, styles.escape_sparing_slashes)
    return texts


def path_segments(template: Template, texts: dict[str, str]) -> list[str]:
    segments: list[str] = []
    for parts in template.segments:
        segment = "".join(texts[part] if index % 2 else escape_literal(part) for index, part in enumerate(parts))
        # A slash inside a reference's placeholder does not end a segment.
        pieces = re.split(r"/(?![^{]*\})", segment) if "{" in segment else segment.split("/")
        if len(parts) > 1:
            _check_segments(pieces, next((name for name in parts[1::2] if name in template.spanning), parts[1]))
        segments += pieces
    return segments


def _check_segments(segments: list[str], name: str) -> None:
    for segment in segments:
        # Some servers drop what follows a semicolon before they resolve dots.
        if (start := unquote(segment).partition(";")[0]) in (".", ".."):
            raise StepError(
                f"path_params.{name}", f'makes the path segment "{start}", which would call another endpoint'
            )
        if not segment:
            problem = "makes an empty path segment, which would call another endpoint; leave out the extra /"
            raise StepError(f"path_params.{name}", problem)


def query_entries(operation: Operation, values: Values, texts: dict[str, str], reserved: Reserved) -> list[str]:
    """`texts` are the path's values, which a key such as `/find?q={q}` puts in the query."""
    return within(TARGET_BYTES, "query", _query_entries(operation, values, texts, reserved))


def within(most: int, field: str, pieces: Iterable[str]) -> list[str]:
    """A name is repeated for each item of a list, so what is written can be far larger than the step."""
    taken, size = [], 0
    for piece in pieces:
        if (size := size + len(piece)) > most:
            raise StepError(field, f"takes more than {most:,} bytes to send; split it between several steps")
        taken.append(piece)
    return taken


def target(segments: list[str], entries: list[str]) -> str:
    return "".join(within(TARGET_BYTES, "path", ["/", "/".join(segments), "?" if entries else "", "&".join(entries)]))


def _query_entries(operation: Operation, values: Values, texts: dict[str, str], reserved: Reserved) -> Iterator[str]:
    entries = [VARIABLE.sub(lambda found: texts[found[1]], entry) for entry in operation.fixed_query]
    fixed = {unquote(entry.partition("=")[0]): entry for entry in entries}
    yield from entries
    for parameter, value in values.items():
        for name, text in _query_pairs(parameter, value):
            if name != parameter.name and (reserved.reason("query", name) or name in fixed or _has(operation, name)):
                raise StepError(field_of(parameter), f"would set the query parameter {name}; leave that field out")
            if parameter.whole_query:
                yield text
            elif name not in fixed:
                yield f"{styles.escape(name)}={text}"
            elif unquote(text) not in _spellings(fixed[name]):
                raise StepError(
                    field_of(parameter), f"differs from {fixed[name]} in the operation's path; leave it out"
                )


def _spellings(entry: str) -> tuple[str, ...]:
    _, equals, value = entry.partition("=")
    return (unquote(value),) if equals else ("", "true")


def _has(operation: Operation, name: str) -> bool:
    return any(parameter.location == "query" and parameter.name == name for parameter in operation.parameters)


def _query_pairs(parameter: Parameter, value: Any) -> Iterator[tuple[str, str]]:
    if parameter.style != "json" and _holds_nothing(value):
        raise StepError(field_of(parameter), "holds an empty list or object, which a query cannot carry")
    sparing = parameter.allow_reserved and (parameter.explode or not isinstance(value, dict | list))
    escape = styles.escape_sparing_reserved if sparing else styles.escape
    try:
        yield from styles.pairs(parameter.name, value, parameter.style, parameter.explode, escape)
    except StyleError as error:
        raise StepError(field_of(parameter), str(error)) from None


def _holds_nothing(value: Any) -> bool:
    """Whether some part of the value would leave no trace in a query."""
    if not isinstance(value, dict | list):
        return False
    return not value or any(map(_holds_nothing, value.values() if isinstance(value, dict) else value))


def header_texts(values: Values) -> dict[str, str]:
    headers = {}
    for parameter, value in values.items():
        # Servers differ on text that is not ASCII, and JSON has escapes for it.
        if parameter.style == "json":
            text = jsontext.dumps(value, ensure_ascii=True, separators=(",", ":"), default=str)
        else:
            text = _text(parameter, value, str)
        headers[parameter.name] = text
        if _CONTROL.search(text):
            raise StepError(field_of(parameter), "must not hold a line break or another control character")
    return headers
