"""Finds the secret values of a call or a reply: by their schema, by their field's name, or by `secret_fields`."""

import functools
import re
from collections.abc import Collection, Iterable, Iterator
from typing import Any

from sayso.model.secrets import is_secret_name, mask_pointers
from sayso.model.steps import escape_token
from sayso.openapi.fields import Place, is_stand_in
from sayso.openapi.model import Operation, Parameter, Schema
from sayso.openapi.shapes import types_of
from sayso.openapi.templates import Template


class SecretFinder:
    """Gives JSON Pointers to strings and numbers. A flag, a null and an empty string hide nothing."""

    def __init__(self, secret_fields: Collection[str]) -> None:
        self._listed = {name.casefold() for name in secret_fields}
        self._is_secret_name = functools.lru_cache(4096)(functools.partial(is_secret_name, secret_fields=secret_fields))

    def in_parameter(self, operation: Operation, parameter: Parameter, value: Any, *, filled: bool) -> list[str]:
        """`filled` says that references have been filled in, so that whatever looks like one is data."""
        named = self._is_secret_name(parameter.name)
        if named and parameter.location == "path" and parameter.name.casefold() not in self._listed:
            named = not _names_a_thing(operation, parameter)
        return list(self._walk(value, Place([parameter.schema]), named, filled))

    def masked_parameter(self, operation: Operation, parameter: Parameter, value: Any) -> Any:
        return mask_pointers(value, self.in_parameter(operation, parameter, value, filled=True))

    def in_body(self, operation: Operation, value: Any, *, filled: bool) -> list[str]:
        """By the schemas of all its media types, since a document often marks a secret in only one."""
        return list(self._walk(value, Place(body.schema for body in operation.bodies), False, filled))

    def in_reply(self, schemas: Iterable[Schema], value: Any) -> list[str]:
        return list(self._walk(value, Place(schemas), False, True))

    def _walk(self, value: Any, root: Place, named: bool, filled: bool) -> Iterator[str]:
        # A stack, because a reply may be nested more deeply than Python can recurse.
        # A whole body is often marked `writeOnly` only to say that it is a request, which makes no field of it secret.
        stack = [("", value, root, named or (root.is_secret and not isinstance(value, dict)))]
        while stack:
            pointer, value, place, secret = stack.pop()
            children: list[tuple[str, Any, Place, bool]] = []
            if isinstance(value, list):
                children = [(str(index), item, place.item, False) for index, item in enumerate(value)]
            elif isinstance(value, dict):
                if filled or not is_stand_in(value):
                    children = list(self._fields(value, place, root))
            elif secret and value not in (None, "") and not isinstance(value, bool):
                yield pointer
            for name, item, child, is_named in reversed(children):
                if (hidden := secret or is_named or child.is_secret) or isinstance(item, dict | list):
                    stack.append((f"{pointer}/{escape_token(name)}", item, child, hidden))

    def _fields(self, value: dict[str, Any], place: Place, root: Place) -> Iterator[tuple[str, Any, Place, bool]]:
        for name, item in value.items():
            if name == "value" and "op" in value and isinstance(value.get("path"), str):
                yield name, item, *self._patched(root, value["path"])
            else:
                # In a pair such as {"name": "DB_PASSWORD", "value": ...}, the value goes by the name beside it.
                label = value.get("name", value.get("key")) if name == "value" else None
                named = self._is_secret_name(name[:200]) or (
                    isinstance(label, str) and self._is_secret_name(label[:200])
                )
                yield name, item, place.field(name), named

    def _patched(self, place: Place, path: str) -> tuple[Place, bool]:
        """The place that a JSON Patch entry writes to, and whether it lies in a secret."""
        secret = False
        for token in path.removeprefix("/").split("/")[:100]:
            name = token.replace("~1", "/").replace("~0", "~")
            place = place.item if name == "-" or name.isdigit() else place.field(name)
            secret = secret or place.is_secret or self._is_secret_name(name[:200])
        return place, secret


def _names_a_thing(operation: Operation, parameter: Parameter) -> bool:
    """As in `/secrets/{secret}` or `/cards/{card_token}`, where the approver has to see which one is meant."""
    if types_of(parameter.schema) == {"integer"}:
        return True
    segments = Template(operation.path).segments
    before = next(
        (segments[index - 1][0] for index, parts in enumerate(segments) if index and parameter.name in parts[1::2]), ""
    )
    collection, name = (re.sub("[^a-z]", "", text.lower()) for text in (before, parameter.name))
    thing = re.sub("(?<=.)(id|token)$", "", name)
    return collection in (f"{thing}s", f"{thing}es", f"{thing[:-1]}ies", thing if name.endswith("s") else None)
