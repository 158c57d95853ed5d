"""Reads an operation's parameters, from either version of OpenAPI."""

import re
from typing import Any, Literal

from sayso.openapi import media
from sayso.openapi.load.documents import Documents
from sayso.openapi.load.schemas import Schemas
from sayso.openapi.model import Parameter
from sayso.openapi.reserved import Reserved
from sayso.openapi.templates import variable_name
from sayso.openapi.tolerant import flag, mapping, sequence, text

Location = Literal["path", "query", "header"]

_DELIMITED = {"ssv": "spaceDelimited", "tsv": "tabDelimited", "pipes": "pipeDelimited"}
# The first is the location's default.
_STYLES: dict[Location, tuple[str, ...]] = {
    "path": ("simple", "label", "matrix"),
    "query": ("form", "deepObject", *_DELIMITED.values()),
    "header": ("simple",),
}
_HEADER_NAME = re.compile(r"[\w!#$%&'*+.^`|~-]+", re.ASCII)


def declared_parameters(documents: Documents, item: dict[str, Any], operation: dict[str, Any]) -> list[dict[str, Any]]:
    """The path's parameters and the operation's, which win, each with a usable `name` and `in`."""
    found = {}
    for owner in (item, operation):
        listed = documents.follow(owner.get("parameters"))
        if listed and not isinstance(listed, list):
            documents.flaws.append("its parameters are ignored: they are not a list")
        for node in sequence(listed):
            if (parameter := documents.follow(node)) is None:
                continue
            name, location = text(mapping(parameter).get("name")), text(mapping(parameter).get("in")).strip().lower()
            if location == "body" or (name and location in (*_STYLES, "cookie", "formdata")):
                name = variable_name(name) if location == "path" else name
                key = location, name.lower() if location == "header" else name
                found[key] = parameter | {"name": name, "in": location}
            else:
                documents.flaws.append(f"the parameter {name or 'with no name'} is ignored: it needs `name` and `in`")
    return list(found.values())


def read_parameters(
    declared: list[dict[str, Any]], variables: list[str], schemas: Schemas, reserved: Reserved, flaws: list[str]
) -> list[Parameter]:
    """Those that a step may set. `variables` are the names in the path's template."""
    parameters = []
    for node in declared:
        name, location = node["name"], node["in"]
        if reserved.reason(location, name):
            continue
        if location == "path" and name not in variables:
            flaws.append(f"the path parameter {name} is ignored: the path does not hold it")
        elif location == "header" and not _HEADER_NAME.fullmatch(name):
            flaws.append(f"the header {name} is ignored: HTTP does not allow its name")
        elif location == "cookie" and flag(node.get("required")) and not reserved.has_cookie:
            flaws.append(f"it needs the cookie {name}, which only a Cookie header in the configuration can set")
        elif location in _STYLES:
            parameters.append(_parameter(node, schemas))
    known = {parameter.name for parameter in parameters if parameter.location == "path"}
    for name in dict.fromkeys(variables):
        if name not in known:
            flaws.append(f"the path parameter {name} is not declared, so any text is taken for it")
            parameters.append(Parameter(name, "path", True, {"type": "string"}, style="simple", explode=False))
    return parameters


def collection_style(node: dict[str, Any], default: str) -> tuple[str, bool]:
    """Swagger 2.0's `collectionFormat` as a style, and whether it explodes."""
    written = text(node.get("collectionFormat"))
    return _DELIMITED.get(written, default), written == "multi"


def _parameter(node: dict[str, Any], schemas: Schemas) -> Parameter:
    location: Location = node["in"]
    styles = _STYLES[location]
    style = node["style"] if node.get("style") in styles else styles[0]
    explode = flag(node.get("explode"), default=style == "form")
    if "schema" in node:
        schema = node["schema"]
    elif content := mapping(node.get("content")):
        media_type, entry = next(iter(content.items()))
        schema = mapping(entry).get("schema")
        style = "json" if media.kind_of(media_type) == "json" else style
    else:
        schema = {key: value for key, value in node.items() if key != "required"}
        style, explode = collection_style(node, styles[0])
    # The client chooses what it accepts, so a step need not.
    required = flag(node.get("required")) and (location, node["name"].lower()) != ("header", "accept")
    return Parameter(
        name=node["name"],
        location=location,
        required=location == "path" or required,
        schema=schemas.read(schema),
        description=text(node.get("description")),
        style=style,
        explode=explode,
        allow_reserved=location == "query" and flag(node.get("allowReserved")),
    )
