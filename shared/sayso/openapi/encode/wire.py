"""Writes checked values as the target, headers and body of a request."""

import hashlib
import json
import re
from collections.abc import Iterable, Iterator
from typing import Any
from urllib.parse import unquote

from sayso import limits
from sayso.errors import StepError
from sayso.openapi import media
from sayso.openapi.encode import styles
from sayso.openapi.encode.pending import Pending
from sayso.openapi.encode.styles import StyleError
from sayso.openapi.model import Body, Encoding, Operation, Parameter, Schema
from sayso.openapi.reserved import Reserved
from sayso.openapi.shapes import is_binary, items_of, properties_of
from sayso.openapi.templates import VARIABLE, Template, escape_literal

Values = dict[Parameter, Any]

TARGET_BYTES = 64 * 1024
_FORM_BYTES = limits.REPLY_BYTES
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
        texts[parameter.name] = _text(parameter, value, styles.escape)
    return texts


def path_segments(template: Template, texts: dict[str, str]) -> list[str]:
    segments = []
    for parts in template.segments:
        segment = "".join(texts[part] if index % 2 else escape_literal(part) for index, part in enumerate(parts))
        # Some servers drop what follows a semicolon before they resolve dots.
        if len(parts) > 1 and (not segment or unquote(segment).partition(";")[0] in (".", "..")):
            problem = f'makes the path segment "{unquote(segment)[:80]}", which would call another endpoint'
            raise StepError(f"path_params.{parts[1]}", problem)
        segments.append(segment)
    return segments


def query_entries(operation: Operation, values: Values, texts: dict[str, str], reserved: Reserved) -> list[str]:
    """`texts` are the path's values, which a key such as `/find?q={q}` puts in the query."""
    return _within(TARGET_BYTES, "query", _query_entries(operation, values, texts, reserved))


def _within(most: int, field: str, pieces: Iterable[str]) -> list[str]:
    """A name is repeated for each item of a list, so what is written can be far larger than the step."""
    taken, size = [], 0
    for piece in pieces:
        if (size := size + len(piece)) > most:
            raise StepError(field, f"takes more than {most:,} bytes to send; split it between several steps")
        taken.append(piece)
    return taken


def target(segments: list[str], entries: list[str]) -> str:
    return "".join(_within(TARGET_BYTES, "path", ["/", "/".join(segments), "?" if entries else "", "&".join(entries)]))


def _query_entries(operation: Operation, values: Values, texts: dict[str, str], reserved: Reserved) -> Iterator[str]:
    entries = [VARIABLE.sub(lambda found: texts[found[1]], entry) for entry in operation.fixed_query]
    fixed = {unquote(entry.partition("=")[0]): entry for entry in entries}
    yield from entries
    for parameter, value in values.items():
        for name, text in _query_pairs(parameter, value):
            if name != parameter.name and (reserved.reason("query", name) or name in fixed or _has(operation, name)):
                raise StepError(field_of(parameter), f"would set the query parameter {name}; leave that field out")
            if name not in fixed:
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
        is_json = parameter.style == "json"
        text = json.dumps(value, separators=(",", ":"), default=str) if is_json else _text(parameter, value, str)
        headers[parameter.name] = text
        if _CONTROL.search(text):
            raise StepError(field_of(parameter), "must not hold a line break or another control character")
    return headers


def encode_body(body: Body, value: Any) -> tuple[str, bytes]:
    """The Content-Type header and the content. The same value always gives the same bytes."""
    kind = media.kind_of(body.content_type)
    if kind == "json":
        return body.content_type, styles.as_json(value).encode()
    if kind == "text" or isinstance(value, Pending):
        if not isinstance(value, str | Pending):
            raise StepError("body", f"must be a string, since it is sent as {body.content_type}")
        return body.content_type, str(value).encode()
    if not isinstance(value, dict):
        raise StepError("body", f"must be an object, since it is sent as {body.content_type}")
    if kind == "form":
        fields = (pair for name, item in value.items() for pair in _fields(body, name, item, styles.escape))
        entries = _within(_FORM_BYTES, "body", (f"{styles.escape(name)}={text}" for name, text in fields))
        return body.content_type, "&".join(entries).encode()
    properties = properties_of(body.schema)
    texts = (part for name, item in value.items() for part in _parts(body, name, item, properties.get(name, {})))
    parts = [part.encode() for part in _within(_FORM_BYTES, "body", texts)]
    # No content can hold its own hash.
    boundary = hashlib.sha256(b"".join(parts)).hexdigest()[:40]
    content = b"".join(f"--{boundary}\r\n".encode() + part + b"\r\n" for part in parts)
    return f"{media.MULTIPART}; boundary={boundary}", content + f"--{boundary}--\r\n".encode()


def _fields(body: Body, name: str, value: Any, escape: styles.Escape) -> Iterator[tuple[str, str]]:
    encoding = body.encodings.get(name, Encoding())
    if encoding.style:
        try:
            yield from styles.pairs(name, value, encoding.style, encoding.explode, escape)
        except StyleError as error:
            raise StepError(f"body.{name}", str(error)) from None
    else:
        yield from ((name, escape(text)) for text, _ in _contents(value, encoding))


def _contents(value: Any, encoding: Encoding) -> Iterator[tuple[str, str | None]]:
    """The text and media type of each field that a value without a style becomes."""
    if encoding.content_type and media.kind_of(encoding.content_type) == "json":
        yield value if isinstance(value, str) else styles.as_json(value), encoding.content_type
        return
    for item in value if isinstance(value, list) else [value]:
        if isinstance(item, dict | list):
            yield styles.as_json(item), media.JSON
        else:
            yield styles.scalar_text(item), encoding.content_type


def _parts(body: Body, name: str, value: Any, schema: Schema) -> Iterator[str]:
    encoding = body.encodings.get(name, Encoding())
    is_file = is_binary(schema) or is_binary(items_of(schema))
    if encoding.style and not is_file:
        contents = ((key, text, encoding.content_type) for key, text in _fields(body, name, value, str))
    else:
        contents = ((name, text, content_type) for text, content_type in _contents(value, encoding))
    for key, text, content_type in contents:
        label = re.sub(r'["\\\x00-\x1f]', lambda found: styles.escape(found[0]), key)
        head = f'Content-Disposition: form-data; name="{label}"' + (f'; filename="{label}"' if is_file else "")
        if content_type or is_file:
            head += f"\r\nContent-Type: {content_type or media.BYTES}"
        yield f"{head}\r\n\r\n{text}"
