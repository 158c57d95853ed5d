"""Writes an operation for a model to read: in a few lines, or in full."""

import re
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from sayso.model import jsontext
from sayso.openapi.model import Operation, Schema
from sayso.render.text import shorten
from sayso_planner.validator.fields import branches, name_words, properties

_PLACES = (("path_params", "path"), ("query", "query"), ("headers", "header"))
_RULES = ("default", "minimum", "maximum", "maxLength", "pattern", "example")
_DEEPEST = 6
_MOST_LINES = 2000


def purpose(operation: Operation) -> str:
    sentence = re.split(r"(?<=\.)\s", operation.summary or operation.description, maxsplit=1)[0]
    return _prose(sentence, 100)


def heading(operation: Operation, several_apis: bool) -> str:
    api = f" (api: {operation.api})" if several_apis else ""
    kind = ("write" if operation.write else "read") + (", deprecated" if operation.deprecated else "")
    return f"{operation.method} {operation.path}{api} [{kind}] {purpose(operation) or operation.operation_id}"


def inputs(operation: Operation) -> dict[str, Schema]:
    """The schema of each part of a step that the operation takes."""
    places: dict[str, Schema] = {}
    # The executor follows pages by itself.
    page = operation.paging.parameter if operation.paging else None
    wanted = [each for each in operation.parameters if each.required or each.name != page]
    for place, location in _PLACES:
        if declared := [parameter for parameter in wanted if parameter.location == location]:
            places[place] = {
                "type": "object",
                "properties": {
                    each.name: each.schema | ({"description": each.description} if each.description else {})
                    for each in declared
                },
                "required": [parameter.name for parameter in declared if parameter.required],
            }
    if operation.body:
        places["body"] = operation.body.schema
    return places


def required_in(schemas: Iterable[Schema]) -> list[str]:
    return [name for schema in schemas if isinstance(schema.get("required"), list) for name in schema["required"]]


def required_by(operation: Operation) -> list[str]:
    return required_in(branches(inputs(operation).values()))


def stated(schemas: Iterable[Schema], keyword: str) -> Any:
    return next((schema[keyword] for schema in schemas if keyword in schema), None)


def in_brief(operation: Operation, said: set[str], most: int, several_apis: bool) -> str:
    """Of each object's optional fields, the `most` that are nearest to the words `said`."""
    lines = [heading(operation, several_apis)]
    for place, schema in inputs(operation).items():
        outline = _outline(schema, said, most, 0)
        # The path already names its parameters, so they are shown only if there is more to say.
        if place != "path_params" or re.search(r"[|(]", outline):
            lines.append(f"  {place}: {outline}")
    return "\n".join(lines)


def _outline(schema: Any, said: set[str], most: int, depth: int) -> str:
    """Such as `{title*: string, state: open|closed, ttl: integer (In seconds)}`."""
    schemas = branches([schema])
    if depth < 3 and (items := stated(schemas, "items")):
        return f"[{_outline(items, said, most, depth + 1)}]"
    if depth < 3 and (fields := _writable(schemas)):
        required = [name for name in dict.fromkeys(required_in(schemas)) if name in fields]
        optional = sorted(fields.keys() - required, key=list(fields).index)
        optional.sort(key=lambda name: (not _mentioned(name, said), len(name_words(name))))
        shown = [
            f"{name}{'*' * (name in required)}: {_outline(fields[name], said, most, depth + 1)}"
            for name in (*required, *optional[: most >> depth])
        ]
        return f"{{{', '.join(shown)}{', …' if len(shown) < len(fields) else ''}}}"
    kind, about = _kind(schemas, 160), _prose(stated(schemas, "description") or "", 400)
    # What a number counts, or a special value, is all of a description that a plan cannot do without.
    hint = re.search(r"\b(?:in|of) \w*(?:seconds|minutes|hours|days|bytes|cents|units?|[KMG]i?B|ms)\b|\w+ `\w+`", about)
    return f"{kind} ({hint[0]})" if hint and "|" not in kind else kind


def _mentioned(name: str, said: set[str]) -> bool:
    return not {word[:5] for word in name_words(name)}.isdisjoint(word[:5] for word in said)


def in_full(operation: Operation, several_apis: bool, characters: int, field: Sequence[str] = ()) -> str:
    """With as many levels of fields as fit. `field` leads to the one part to show, as `body, owner` does."""
    parts: dict[str, Any] = {**inputs(operation), **({"reply": operation.reply} if operation.reply else {})}
    lines = [heading(operation, several_apis)]
    if field:
        schema: Any = {"properties": parts}
        for name in field:
            schema = properties(branches([schema, stated(branches([schema]), "items")])).get(name)
        parts = {".".join(field): schema} if schema else {}
        lines += [] if schema else [f"It has no field {'.'.join(field)}."]
    else:
        lines += [f"operationId: {operation.operation_id}"] if operation.operation_id else []
        lines += [_prose(operation.description, characters // 8)] if operation.description else []
        if len(operation.bodies) > 1:
            lines.append(f"content_type: {' or '.join(body.content_type for body in operation.bodies)}")
    for depth, prose in [*((depth, 400) for depth in range(_DEEPEST, 1, -1)), (2, 100), (1, 100), (1, 0)]:
        fields = _Fields(depth, prose)
        text = "\n".join([*lines, *(line for name in parts for line in fields.of_part(name, parts[name]))])
        if len(text) <= characters:
            break
    return shorten(text, characters)


class _Fields:
    """A line for each field, indented under its holder."""

    def __init__(self, depth: int, prose: int) -> None:
        self._depth = depth
        self._prose = prose
        self._left = _MOST_LINES

    def of_part(self, name: str, schema: Any) -> Iterator[str]:
        if name == "reply":
            yield f"reply: {_outline(schema, {'id', 'name'}, 24, 0)}"
        else:
            yield from self._lines(name, schema, ())

    def _lines(self, name: str, schema: Any, holders: tuple[int, ...]) -> Iterator[str]:
        self._left -= 1
        schemas = branches([schema])
        items = stated(schemas, "items")
        kind = f"list of {_kind(branches([items]), 2000)}" if items else _kind(schemas, 2000)
        rules = [f"{key} {_json(value)}" for key in _RULES if (value := stated(schemas, key)) not in (None, "")]
        about = _prose(stated(schemas, "description") or "", self._prose) if self._prose else ""
        inner = items or schema
        fields = _writable(branches([inner]))
        hidden = fields and (len(holders) >= self._depth or id(inner) in holders or self._left < 0)
        line = f"{'  ' * len(holders)}{name}: {', '.join([kind, *rules])}{' {…}' if hidden else ''}"
        yield f"{line}. {about}" if about else line
        if fields and not hidden:
            yield from self._members(inner, (*holders, id(inner)))

    def _members(self, schema: Schema, holders: tuple[int, ...]) -> Iterator[str]:
        forms = [form for key in ("oneOf", "anyOf") for form in schema.get(key, ()) if _writable(branches([form]))]
        alternatives = forms if len(forms) > 1 else []
        common = branches([{**schema, "oneOf": [], "anyOf": []} if alternatives else schema])
        required = required_in(common)
        for name, child in _writable(common).items():
            yield from self._lines(name + "*" * (name in required), child, holders)
        for number, form in enumerate(alternatives, 1):
            yield f"{'  ' * len(holders)}{'either' if number == 1 else 'or'} {form.get('title', '')}".rstrip() + ":"
            if id(form) not in holders and self._left > 0:
                self._left -= 1
                yield from (f"  {line}" for line in self._members(form, (*holders[:-1], id(form))))


def _writable(schemas: Sequence[Schema]) -> dict[str, Any]:
    return {name: child for name, child in properties(schemas).items() if not stated(branches([child]), "readOnly")}


def _kind(schemas: Sequence[Schema], characters: int) -> str:
    """Every type or choice that the schemas allow, such as `string:date|null`."""
    choices = [
        each for schema in schemas for each in ([schema["const"]] if "const" in schema else schema.get("enum", ()))
    ]
    if choices:
        return shorten(
            "|".join(dict.fromkeys(each if isinstance(each, str) else _json(each) for each in choices)), characters
        )
    kinds = [
        f"{kind}:{schema['format']}" if kind == "string" and "format" in schema else str(kind)
        for schema in schemas
        for kind in ([schema["type"]] if isinstance(schema.get("type"), str) else schema.get("type", ()))
    ]
    return "|".join(sorted(dict.fromkeys(kinds), key="null".__eq__)) or ("object" if properties(schemas) else "any")


def _json(value: Any) -> str:
    return shorten(jsontext.dumps(value, default=str), 80)


def _prose(text: Any, most: int) -> str:
    return shorten(" ".join(str(text).split()), most)
