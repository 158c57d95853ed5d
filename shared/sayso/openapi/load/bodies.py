"""Reads the bodies that an operation takes, from either version of OpenAPI."""

import re
from dataclasses import replace
from typing import Any

from sayso.openapi import media
from sayso.openapi.hints import quoted
from sayso.openapi.load.documents import Documents
from sayso.openapi.load.parameters import collection_style
from sayso.openapi.load.schemas import Schemas
from sayso.openapi.model import Body, Encoding, Schema
from sayso.openapi.shapes import is_binary, properties_of, types_of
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
    offered = [media.MULTIPART] if has_file or "multipart" in kinds else []
    if not has_file and ("form" in kinds or not offered):
        offered.append(media.FORM)
    return {"required": bool(required), "content": dict.fromkeys(offered, form)}


def read_bodies(request_body: dict[str, Any], documents: Documents, schemas: Schemas) -> tuple[Body, ...]:
    """One for each media type, with the preferred one first."""
    content = mapping(documents.follow(request_body.get("content")))
    offered = {name.strip(): mapping(documents.follow(entry)) for name, entry in content.items()}
    for name in offered:
        if not media.is_media_type(name):
            documents.flaws.append(f"the body's type {quoted(name)} is ignored: it is not a media type")
    # Converters call a body's type octet-stream where the original named none, even when its schema is a record.
    if offered.keys() == {media.BYTES} and properties_of(schemas.read(offered[media.BYTES].get("schema"))):
        offered[media.JSON] = offered[media.BYTES]
    bodies: dict[str, Body] = {}
    for media_type in sorted(filter(media.is_media_type, offered), key=media.preference) or [media.JSON]:
        entry = offered.get(media_type, {})
        encodings = {name: _encoding(mapping(item)) for name, item in mapping(entry.get("encoding")).items()}
        body = _body(media_type, flag(request_body.get("required")), schemas.read(entry.get("schema")), encodings)
        first = bodies.setdefault(body.content_type, body)
        if body.media_range and not first.media_range:
            bodies[body.content_type] = replace(first, media_range=body.media_range)
    return tuple(bodies.values())


def added_body(media_type: str, like: Body | None) -> Body:
    """The body in a media type that the document omits. Its fields are those of the document's own."""
    if like is None or media.essence(media_type) == media.JSON_PATCH:
        return _body(media_type, like is not None and like.required, {"type": "object"} if like else {}, {})
    schema = like.schema
    if media.is_patch(media_type):
        # A patch gives only some fields, and removes one with a null.
        fields = {name: {**rule, "nullable": True} for name, rule in properties_of(schema).items()}
        schema = {"type": "object", "properties": fields}
    return _body(media_type, like.required, schema, like.encodings)


def _body(media_type: str, required: bool, schema: Schema, encodings: dict[str, Encoding]) -> Body:
    content_type = _concrete(media_type, schema)
    media_range = media_type if "*" in media.essence(media_type) else ""
    return Body(content_type, required, _sendable(content_type, schema), encodings, media_range)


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
    names = (name.strip() for name in text(node.get("contentType")).split(","))
    usable = tuple(name for name in names if media.is_media_type(name) and "*" not in name)
    return Encoding(style, flag(node.get("explode"), style == "form"), usable)
