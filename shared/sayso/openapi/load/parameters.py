"""Reads an operation's parameters, from either version of OpenAPI."""

import re
from dataclasses import replace
from typing import Any, Literal

from sayso.openapi import media
from sayso.openapi.load.documents import Documents
from sayso.openapi.load.schemas import Schemas
from sayso.openapi.model import Parameter
from sayso.openapi.reserved import Reserved
from sayso.openapi.shapes import branches, properties_of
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
# Each says that a path value keeps its slashes.
_SPANNING = ("x-ms-skip-url-encoding", "x-multi-segment", "allowReserved")
TOKEN = re.compile(r"[\w!#$%&'*+.^`|~-]+", re.ASCII)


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
            if location == "body" or (name and location in (*_STYLES, "cookie", "formdata", "querystring")):
                if "content" in parameter:
                    content = mapping(documents.follow(parameter["content"]))
                    parameter = parameter | {"content": {key: documents.follow(item) for key, item in content.items()}}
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
        elif location == "header" and not TOKEN.fullmatch(name):
            flaws.append(f"the header {name} is ignored: HTTP does not allow its name")
        elif location == "cookie" and flag(node.get("required")) and not reserved.has_cookie:
            flaws.append(f"it needs the cookie {name}, which only a Cookie header in the configuration can set")
        elif location == "cookie" and not reserved.has_cookie:
            flaws.append(f"the cookie {name} is ignored: only a Cookie header in the configuration can set it")
        elif location == "querystring":
            parameters += [each for each in _query_string(node, schemas) if not reserved.reason("query", each.name)]
        elif location in _STYLES:
            if (style := text(node.get("style"))) and style not in _STYLES[location] and _has_parts(node):
                flaws.append(f"the style {style} of {name} is ignored: a {location} parameter cannot have it")
            parameters.append(_parameter(node, schemas))
    known = {parameter.name for parameter in parameters if parameter.location == "path"}
    for name in dict.fromkeys(variables):
        if name not in known:
            flaws.append(f"the path parameter {name} is not declared, so any text is taken for it")
            parameters.append(Parameter(name, "path", True, {"type": "string"}, style="simple", explode=False))
    return parameters


def _has_parts(node: dict[str, Any]) -> bool:
    """A single value is written the same in any style, so nothing is lost with a wrong one."""
    return mapping(node.get("schema")).get("type") in ("array", "object")


def _query_string(node: dict[str, Any], schemas: Schemas) -> list[Parameter]:
    """OpenAPI 3.2's whole query. The fields of a form become ordinary query parameters."""
    whole = _parameter(node | {"in": "query"}, schemas)
    media_type, entry = next(iter(mapping(node.get("content")).items()), (media.FORM, None))
    if media.kind_of(media_type) != "form":
        return [replace(whole, explode=False, whole_query=True)]
    required = {name for branch in branches(whole.schema) for name in branch.get("required", ())}
    parameters = []
    for name, schema in properties_of(whole.schema).items():
        encoding = mapping(mapping(mapping(entry).get("encoding")).get(name))
        is_json = schema.get("type") == "object" and "explode" not in encoding
        style = encoding["style"] if encoding.get("style") in _STYLES["query"] else "json" if is_json else "form"
        explode = flag(encoding.get("explode"), default=style == "form")
        parameters.append(
            Parameter(name, "query", name in required, schema, schema.get("description", ""), style, explode)
        )
    return parameters or [whole]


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
        spans_segments=location == "path" and any(flag(node.get(key)) for key in _SPANNING),
    )
