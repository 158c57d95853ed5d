"""Turns a response's bytes into a Reply that holds no credential and can always be stored as JSON."""

import base64
import codecs
import contextlib
import json
import math
import re
from typing import Any, Literal

from pydantic_core import from_json

from sayso import limits
from sayso.model import jsontext
from sayso.model.replies import Reply
from sayso_executor.http.auth.redaction import Redactor
from sayso_executor.http.transport import Response

# Of a reply over the limit, enough to show what it was.
_KEPT_BYTES = 1024 * 1024
# pydantic reads JSON 200 levels deep, and a reply is stored inside other documents.
_DEPTH = 100
_BOMS = {
    codecs.BOM_UTF8: "utf-8-sig",
    codecs.BOM_UTF32_LE: "utf-32",
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
}
_TEXT_TYPE = re.compile(r"^text/|json|xml|yaml|javascript|urlencoded")
_BINARY_TYPE = re.compile(r"^(image|audio|video|font)/|pdf|zip|protobuf")
_CONTROL = re.compile("[\x00-\x08\x0e-\x1a]")
_SURROGATE = re.compile("[\ud800-\udfff]")


def to_reply(response: Response, redactor: Redactor) -> Reply:
    content_type = _clean(response.headers.get("Content-Type", ""), redactor)[:200]
    data = response.data[:_KEPT_BYTES] if response.cut else response.data
    complete = response.cut is None
    kind: Literal["json", "text", "binary", "empty"]
    body: Any
    if not data:
        kind, body = "empty", None
    elif (text := _decoded(data, content_type.lower(), response.charset, complete)) is None:
        kind, body = "binary", base64.b64encode(redactor.data(data)).decode()
    else:
        try:
            kind, body = "json", _cleaned(_parsed(text, content_type.lower(), complete), redactor)
        except (ValueError, RecursionError):
            # Decoding can treble a text's size.
            if len(text.encode(errors="replace")) > limits.REPLY_BYTES:
                text, complete = text[:_KEPT_BYTES], False
            kind, body = "text", _clean(text if complete else redactor.cut_text(text), redactor)
    kept = [name for name in ("Location", "ETag") if name in response.headers]
    headers = {name: _clean(response.headers[name], redactor) for name in kept}
    return Reply(
        status=response.status, content_type=content_type, kind=kind, body=body, complete=complete, headers=headers
    )


def _decoded(data: bytes, content_type: str, charset: str | None, complete: bool) -> str | None:
    """The body as text, or None if it is not text."""
    said_to_be_text = _TEXT_TYPE.search(content_type) and "openxml" not in content_type
    if not said_to_be_text and _BINARY_TYPE.search(content_type):
        return None
    marked = next((encoding for bom, encoding in _BOMS.items() if data.startswith(bom)), None)
    text = None
    if declared := marked or charset:
        with contextlib.suppress(LookupError, ValueError):
            text = data.decode(declared, "replace")
    if text is None:
        try:
            # A body that was cut may end in the middle of a character.
            text = codecs.getincrementaldecoder("utf-8")().decode(data, final=complete)
        except ValueError:
            if not said_to_be_text:
                return None
            text = data.decode("cp1252", "replace")
    return None if _CONTROL.search(text, 0, 1024) else text


def _parsed(text: str, content_type: str, complete: bool) -> Any:
    """Raises ValueError if it is not JSON. An object or a list counts even when the API mislabels it."""
    if "json" not in content_type and not text[:1024].lstrip().startswith(("{", "[")):
        raise ValueError
    if complete:
        return jsontext.loads(text)
    # Up to the last comma, so that an id cut from 1234 to 12 is never taken for a value.
    return from_json(text[: max(text.rfind(","), 0)].encode(errors="replace"), allow_partial=True)


def _cleaned(value: Any, redactor: Redactor, depth: int = 0) -> Any:
    if isinstance(value, str):
        return _clean(value, redactor)
    if depth > _DEPTH:
        raise RecursionError
    if isinstance(value, dict):
        return {_clean(key, redactor): _cleaned(item, redactor, depth + 1) for key, item in value.items()}
    if isinstance(value, list):
        return [_cleaned(item, redactor, depth + 1) for item in value]
    if isinstance(value, float) and not math.isfinite(value):
        return json.dumps(value)
    return redactor.number(value) if type(value) is int else value


def _clean(text: str, redactor: Redactor) -> str:
    text = redactor.text(text)
    return text if text.isascii() else _SURROGATE.sub("\ufffd", text)
