"""Turns a response's bytes into a Reply that can always be stored as JSON."""

import base64
import json
import math
import re
from collections.abc import Iterable
from typing import Any, Literal

from pydantic_core import from_json

from sayso import limits
from sayso.decoding import decode
from sayso.model import jsontext
from sayso.model.replies import Reply
from sayso_executor.http.transport import Response

# Of a reply over the limit, enough to show what it was.
_KEPT_BYTES = 1024 * 1024
# pydantic reads JSON 200 levels deep, and a reply is stored inside other documents.
_DEPTH = 100
_ALWAYS_KEPT = ("Location", "Operation-Location", "ETag")
_TEXT_TYPE = re.compile(r"^text/|json|xml|yaml|javascript|urlencoded")
_BINARY_TYPE = re.compile(r"^(image|audio|video|font)/|pdf|zip|protobuf")
_CONTROL = re.compile("[\x00-\x08\x0e-\x1a]")
_SURROGATE = re.compile("[\ud800-\udfff]")


def to_reply(response: Response, declared_headers: Iterable[str]) -> Reply:
    """As the API gave it, so it may hold credentials."""
    content_type = _storable_text(response.headers.get("Content-Type", ""))
    data = response.data[:_KEPT_BYTES] if response.cut else response.data
    complete = response.cut is None
    kind: Literal["json", "text", "binary", "empty"]
    body: Any
    if not data:
        kind, body = "empty", None
    elif (text := _decoded(data, content_type.lower(), response.charset)) is None:
        kind, body = "binary", base64.b64encode(data).decode()
    else:
        try:
            kind, body = "json", _storable(_parsed(text, content_type.lower(), complete))
        except (ValueError, RecursionError):
            # Decoding can treble a text's size.
            if len(text.encode(errors="replace")) > limits.REPLY_BYTES:
                text, complete = text[:_KEPT_BYTES], False
            kind, body = "text", _storable_text(text)
    names = {name.lower(): name for name in (*declared_headers, *_ALWAYS_KEPT)}.values()
    headers = {name: _storable_text(response.headers[name]) for name in names if name in response.headers}
    return Reply(
        status=response.status, content_type=content_type, kind=kind, body=body, complete=complete, headers=headers
    )


def _decoded(data: bytes, content_type: str, charset: str | None) -> str | None:
    """The body as text, or None if it is not text."""
    said_to_be_text = _TEXT_TYPE.search(content_type) and "openxml" not in content_type
    if not said_to_be_text and (_BINARY_TYPE.search(content_type) or b"\0" in data[:1024]):
        return None
    text = data.decode(charset, "replace").removeprefix("\ufeff") if charset else decode(data)
    # A body that was cut may end in the middle of a character.
    has_bad_bytes = "\ufffd" in text[:-1]
    return None if _CONTROL.search(text, 0, 1024) or (has_bad_bytes and not said_to_be_text) else text


def _parsed(text: str, content_type: str, complete: bool) -> Any:
    """Raises ValueError if it is not JSON. An object or a list counts even when the API mislabels it."""
    if "json" not in content_type and not text[:1024].lstrip().startswith(("{", "[")):
        raise ValueError
    if complete:
        return jsontext.loads(text)
    # Up to the last comma, so that an id cut from 1234 to 12 is never taken for a value.
    return from_json(text[: max(text.rfind(","), 0)].encode(errors="replace"), allow_partial=True)


def _storable(value: Any, depth: int = 0) -> Any:
    if isinstance(value, str):
        return _storable_text(value)
    if depth > _DEPTH:
        raise RecursionError
    if isinstance(value, dict):
        return {_storable_text(key): _storable(item, depth + 1) for key, item in value.items()}
    if isinstance(value, list):
        return [_storable(item, depth + 1) for item in value]
    return json.dumps(value) if isinstance(value, float) and not math.isfinite(value) else value


def _storable_text(text: str) -> str:
    return text if text.isascii() else _SURROGATE.sub("\ufffd", text)
