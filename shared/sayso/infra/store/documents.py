"""How a record becomes a document: the fields that queries need, and the whole of it as JSON text in `data`.

Text, because BSON refuses large integers and deep nesting, gives `$ref` a meaning, and cuts times to milliseconds.
"""

from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError

from sayso.errors import NewerFormatError
from sayso.infra.store.mongo import Document
from sayso.model.formats import FORMAT, Versioned, is_newer
from sayso.model.jsontext import from_json, to_json

Model = TypeVar("Model", bound=BaseModel)


def pack(id: str, record: BaseModel, **fields: Any) -> Document:
    return {"_id": id, "format": FORMAT, **fields, "data": to_json(record)}


def unpack(model: type[Model], document: Document) -> Model:
    if document["format"] > FORMAT:
        raise NewerFormatError
    if document["format"] == 1:
        # Its floats are read as 0.1.0 read them, since its digests are of those.
        record = model.model_validate_json(document["data"])
        return record.from_format_1() if isinstance(record, Versioned) else record
    try:
        return from_json(model, document["data"])
    except ValidationError as error:
        if is_newer(error):
            raise NewerFormatError from None
        raise
