"""How a record becomes a document: the fields that queries need, and the whole of it as JSON text in `data`.

Text, because BSON refuses large integers and deep nesting, gives `$ref` a meaning, and cuts times to milliseconds.
"""

from typing import Any, TypeVar

from pydantic import BaseModel

from sayso.errors import UnavailableError
from sayso.infra.store.mongo import Document
from sayso.model.formats import FORMAT

Model = TypeVar("Model", bound=BaseModel)


def pack(id: str, record: BaseModel, **fields: Any) -> Document:
    return {"_id": id, "format": FORMAT, **fields, "data": record.model_dump_json()}


def unpack(model: type[Model], document: Document) -> Model:
    if document["format"] != FORMAT:
        # Passing, not bad: during an upgrade, a newer replica will get to it.
        raise UnavailableError(f"This data is in format {document['format']}, from a newer Sayso. Upgrade this one.")
    return model.model_validate_json(document["data"])
