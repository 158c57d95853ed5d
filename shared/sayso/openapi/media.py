"""Media types: how each is written, and which one to use when an operation offers several."""

import mimetypes
import re
from functools import cache
from typing import Any, Literal

JSON = "application/json"
JSON_PATCH = "application/json-patch+json"
FORM = "application/x-www-form-urlencoded"
MULTIPART = "multipart/form-data"
BYTES = "application/octet-stream"

Kind = Literal["json", "form", "multipart", "text"]
_MEDIA_TYPE = re.compile(r"[\w.+*-]+/[\w.+*-]+( *;[ -~]*)?", re.ASCII)


def is_media_type(text: str) -> bool:
    return bool(_MEDIA_TYPE.fullmatch(text))


def essence(media_type: str) -> str:
    return media_type.partition(";")[0].strip().lower()


def kind_of(media_type: str) -> Kind:
    name = essence(media_type)
    if name.endswith(("/json", "+json")) or name.startswith("application/x-amz-json"):
        return "json"
    return "form" if name == FORM else "multipart" if name == MULTIPART else "text"


def covers(media_range: str, media_type: str) -> bool:
    before, _, after = essence(media_range).replace("*/*", "*").partition("*")
    return media_type.startswith(before) and media_type.endswith(after)


def is_patch(media_type: str) -> bool:
    return "patch" in essence(media_type)


def syntax(media_type: str) -> str:
    """The same for two names of one format, such as `text/xml` and `application/xml`."""
    return essence(media_type).partition("/")[2].removeprefix("x-")


def of_file(file: dict[str, Any]) -> str | None:
    """The media type that a file's name suggests."""
    extension = str(file.get("name", "")).rpartition(".")[2].lower()
    return _by_extension().get(f".{extension}")


@cache
def _by_extension() -> dict[str, str]:
    """Python's own table, not the machine's, so that every replica sends the same bytes."""
    common, standard = mimetypes.MimeTypes().types_map
    return common | standard


def preference(media_type: str) -> tuple[int, bool]:
    """Sorts first the types in which a step's JSON values lose the least."""
    name, kind = essence(media_type), kind_of(media_type)
    if kind == "json":
        return (0 if name == JSON else 2 if name == JSON_PATCH or "*" in name else 1), False
    return {"form": 3, "multipart": 4, "text": 5 if "*" in name else 6}[kind], not name.startswith("text/")
