"""Checks where a step's files stand. A file can be a whole body, or a part of a multipart one."""

from typing import Any

from sayso.errors import StepError
from sayso.model.files import FileInfo, is_file
from sayso.model.steps import Reference
from sayso.openapi import media
from sayso.openapi.encode.pending import Pending
from sayso.openapi.model import Body
from sayso.openapi.shapes import items_of, properties_of, types_of
from sayso.render.text import shorten

_KEYS = {"$file", *FileInfo.model_fields} - {"file_id"}
# A file's content is not known here, so it passes its schema as a reference does.
_ANY_CONTENT = Pending(Reference(0, ""))


def without_files(body: Body, value: Any) -> Any:
    """The value to hold to the schema, with a stand-in for each file that this media type can carry."""
    kind = media.kind_of(body.content_type)
    if kind == "text" and is_file(value):
        return _stand_in(value, "body", set())
    if kind != "multipart" or not isinstance(value, dict) or is_file(value):
        return value
    properties, fields = properties_of(body.schema), {}
    for name, item in value.items():
        field, schema = f"body.{shorten(name, 80)}", properties.get(name, {})
        if isinstance(item, list):
            fields[name] = [_stand_in(each, field, types_of(items_of(schema))) for each in item]
        else:
            fields[name] = _stand_in(item, field, types_of(schema))
    return fields


def _stand_in(value: Any, field: str, types: set[str]) -> Any:
    if not is_file(value):
        return value
    if not value.keys() <= _KEYS:
        raise StepError(field, 'is not a well-formed file; write it as {"$file": "ID"}')
    if types and types <= {"integer", "number", "boolean"}:
        raise StepError(field, "takes a plain value, not a file")
    return _ANY_CONTENT


def refuse_files(value: Any, field: str, sent_as: str) -> None:
    if is_file(value):
        raise StepError(
            field,
            f"cannot be a file, since it is sent {sent_as}; "
            "a file is the whole of a binary or text body, or one field of a multipart body",
        )
    if isinstance(value, dict | list):
        for key, item in value.items() if isinstance(value, dict) else enumerate(value):
            refuse_files(item, f"{field}.{shorten(str(key), 80)}", sent_as)
