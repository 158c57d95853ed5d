"""Applies what the operator says of single operations: `read_only` and `content_types`."""

from collections.abc import Collection
from dataclasses import replace

from sayso.config.apis import ApiConfig
from sayso.errors import ConfigError
from sayso.openapi import media
from sayso.openapi.hints import nearest
from sayso.openapi.load.bodies import added_body
from sayso.openapi.model import Operation
from sayso.openapi.paging import detect_body_paging


def apply_settings(name: str, operations: list[Operation], config: ApiConfig) -> tuple[Operation, ...]:
    by_route = {f"{operation.method} {operation.path}": operation for operation in operations}
    for entry, content_types in config.content_types.items():
        route = find_route(entry, by_route, f"apis.{name}.content_types")
        if wrong := [each for each in content_types if not media.is_media_type(each)]:
            raise ConfigError(
                f"apis.{name}.content_types: {wrong[0]} is not a media type; write one such as application/json."
            )
        by_route[route] = _with_content_types(by_route[route], content_types)
    for entry in config.read_only:
        route = find_route(entry, by_route, f"apis.{name}.read_only")
        by_route[route] = replace(by_route[route], write=False)
    return tuple(map(_with_body_paging, by_route.values()))


def find_route(entry: str, routes: Collection[str], setting: str) -> str:
    """The "METHOD /path" that an entry of a setting names. Raises ConfigError."""
    method, _, path = " ".join(entry.split()).partition(" ")
    if (route := f"{method.upper()} {path}") in routes:
        return route
    close = nearest(entry, routes)
    advice = f"did you mean {close[0]}?" if close else "write it as `sayso operations` lists it."
    raise ConfigError(f"{setting}: the document has no operation {entry}; {advice}")


def _with_content_types(operation: Operation, content_types: list[str]) -> Operation:
    """The operator's types go first, since they are named where the document's own do not work."""
    own = {body.content_type: body for body in operation.bodies}
    added = [
        own.pop(name) if name in own else added_body(name, operation.body) for name in dict.fromkeys(content_types)
    ]
    return replace(operation, bodies=(*(replace(body, configured=True) for body in added), *own.values()))


def _with_body_paging(operation: Operation) -> Operation:
    if operation.write or operation.paging or not operation.body:
        return operation
    return replace(operation, paging=detect_body_paging(operation.body.schema))
