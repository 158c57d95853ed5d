"""Reads the fields of a document whose author may have given them the wrong type."""

from typing import Any


class DocumentError(Exception):
    """A document, or a part of one, cannot be used."""


def mapping(value: Any) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}


def sequence(value: Any) -> list[Any]:
    return value if isinstance(value, list) else []


def text(value: Any) -> str:
    return str(value) if type(value) in (str, int, float) else ""


def texts(value: Any) -> list[str]:
    return [word for item in (value if isinstance(value, list) else [value]) if (word := text(item))]


def flag(value: Any, default: bool = False) -> bool:
    if isinstance(value, str):
        return {"true": True, "yes": True, "false": False, "no": False}.get(value.lower(), default)
    return value if isinstance(value, bool) else default
