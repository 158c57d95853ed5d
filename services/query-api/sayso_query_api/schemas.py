"""Copies a schema of the catalog, which can be cyclic or huge, into plain JSON of a bounded size."""

from typing import Any

from sayso.render.text import shorten

_NODES = 2000
_DEPTHS = (16, 10, 8, 6, 4, 2)
_ITEMS = 200
_CHARACTERS = 500


class _TooLargeError(Exception):
    pass


def bounded(schema: dict[str, Any]) -> dict[str, Any]:
    """As many levels of it as fit. A `$comment` stands where something is left out."""
    for depth in _DEPTHS:
        try:
            return dict(_Copier(depth).copy(schema, ()))
        except _TooLargeError:
            continue
    return {"$comment": "Too large to show."}


class _Copier:
    def __init__(self, depth: int) -> None:
        self._depth = depth
        self._room = _NODES

    def copy(self, value: Any, within: tuple[int, ...]) -> Any:
        self._room -= 1
        if self._room < 0:
            raise _TooLargeError
        if not isinstance(value, dict | list):
            return shorten(value, _CHARACTERS) if isinstance(value, str) else value
        if id(value) in within:
            return {"$comment": "The same as a schema that encloses this one."}
        inner = (*within, id(value))
        if isinstance(value, list):
            more = [{"$comment": f"{len(value) - _ITEMS} more."}] if len(value) > _ITEMS else []
            return [self.copy(item, inner) for item in value[:_ITEMS]] + more
        if len(within) < self._depth:
            return {key: self.copy(item, inner) for key, item in value.items()}
        flat = {key: self.copy(item, inner) for key, item in value.items() if not isinstance(item, dict | list)}
        return flat if len(flat) == len(value) else {**flat, "$comment": "Deeper levels are left out."}
