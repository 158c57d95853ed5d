"""Reads the bodies that an operation takes, from either version of OpenAPI."""

import re
from typing import Any

from sayso.openapi import media
from sayso.openapi.load.parameters import collection_style
from sayso.openapi.load.schemas import Schemas
from sayso.openapi.model import Body, Encoding, Schema
from sayso.openapi.shapes import is_binary, types_of
from sayso.openapi.tolerant import flag, mapping, text

_CHARSET = re.compile(r"(?<=charset=)(?!utf-8)[^;]*", re.IGNORECASE)


def swagger_request_body(parameters: list[dict[str, Any]], consumes: list[str]) -> dict[str, Any] | None:
    """Swagger 2.0's `body` or `formData` parameters as OpenAPI 3's `requestBody`."""
    for parameter in reversed(parameters):
        if parameter["in"] == "body":
            content = {media_type: {"schema": parameter.get("schema")} for media_type in consumes or [media.JSON]}
            return {"required": parameter.get("required"), "content": content}
    fields = {parameter["name"]: parameter for parameter in parameters if parameter["in"] == "formdata"}
    if not fields:
        return None
    kinds = {media.kind_of(media_type) for media_type in consumes}
    has_file = any(field.get("type") == "file" for field in fields.values())
    required = [name for name, field in fields.items() if flag(field.get("required"))]
    styles = {name: collection_style(field, "form") for name, field in fields.items() if field.get("type") == "array"}
    form = {
        "schema": {"type": "object", "properties": fields, "required": required, "additionalProperties": False},
        "encoding": {name: {"style": style, "explode": explode} for name, (style, explode) in styles.items()},
    }
    multipart = has_file or ("multipart" in kinds and "form" not in kinds)
    return {"required": bool(required), "content": {media.MULTIPART if multipart else media.FORM: form}}


def read_bodies(request_body: dict[str, Any], schemas: Schemas) -> tuple[Body, Body | None]:
    """The body in its best media type, and the JSON Patch if that is offered as well."""
    offered = {name.strip(): mapping(entry) for name, entry in mapping(request_body.get("content")).items()}
    usable = sorted(filter(media.is_media_type, offered), key=media.preference) or [media.JSON]
    required = flag(request_body.get("required"))

    def body(media_type: str) -> Body:
        entry = offered.get(media_type, {})
        schema = schemas.read(entry.get("schema"))
        content_type = _concrete(media_type, schema)
        encodings = {name: _encoding(mapping(item)) for name, item in mapping(entry.get("encoding")).items()}
        return Body(content_type, required, _sendable(content_type, schema), encodings)

    return body(usable[0]), body(media.JSON_PATCH) if media.JSON_PATCH in usable[1:] else None


def _concrete(media_type: str, schema: Schema) -> str:
    name = media.essence(media_type)
    if name == "text/*":
        return "text/plain"
    if "*" in name:
        return media.JSON if name.startswith(("*/", "application/")) and not is_binary(schema) else media.BYTES
    return name if name == media.MULTIPART else _CHARSET.sub("utf-8", media_type)


def _sendable(content_type: str, schema: Schema) -> Schema:
    """What a step must give, where that is not what the document's schema describes."""
    if media.kind_of(content_type) == "text" and "string" not in types_of(schema):
        return {"type": "string", "description": f"The whole body, written as {content_type}."}
    if content_type == media.JSON_PATCH and types_of(schema) == {"object"} and schema.keys() <= {"type", "description"}:
        return {"type": "array", "items": {"type": "object", "required": ["op", "path"]}}
    return schema


def _encoding(node: dict[str, Any]) -> Encoding:
    style = text(node.get("style")) or ("form" if "explode" in node else None)
    content_type = text(node.get("contentType")).partition(",")[0].strip()
    usable = media.is_media_type(content_type) and "*" not in content_type
    return Encoding(style, flag(node.get("explode"), style == "form"), content_type if usable else None)
