"""Says what is wrong in `sayso.toml` and how to mend it. Never quotes a value, since it may be a secret."""

import difflib
import re
from collections.abc import Iterable, Iterator
from typing import Any, get_args, get_origin

from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails

Place = tuple[str | int, ...]

_MOST_SHOWN = 20
_EXPECTED = {
    "string": "should be text, in quotes",
    "int": "should be a whole number",
    "float": "should be a number",
    "bool": "should be true or false",
    "list": 'should be a list, such as ["a", "b"]',
    "dict": 'should be a table, such as { name = "value" }',
    "model": "should be a table of settings",
}
_SYNTAX_HINTS = {
    "[\u201c\u201d\u2018\u2019]": 'Use straight quotes (").',
    "[\u00a0\u200b\u3000\ufeff]": "The line holds an invisible character, such as a no-break space. Type it again.",
    r'"[^"]*\\': "In double quotes a backslash starts an escape. Use single quotes, or forward slashes.",
    r"=\s*(True|False|TRUE|FALSE)\b": "Write true and false in lower case.",
    r"^\s*```": "Remove the Markdown fence around the settings.",
    r"^\s*(;|//)": "A comment starts with #.",
    r"^\s*([\w-]+\s*:|\{|---)": "This is not TOML, where a setting is `name = value`. For an OpenAPI document, "
    "run `sayso init` on it.",
    r"=\s*(?!true\b|false\b)[A-Za-z$./~]": "Put text in quotes.",
    r"\{[^}]*$": "A { table } must end on its line. For a long one, use a [table.name] heading.",
}


def explain_syntax(message: str, text: str) -> str:
    found = re.search(r"at line (\d+)", message)
    line = text.split("\n")[int(found[1]) - 1] if found else text.rpartition("\n")[2]
    if "overwrite" in message or "twice" in message:
        return f"{message}. A setting or table is given twice; keep one."
    hint = next((hint for pattern, hint in _SYNTAX_HINTS.items() if re.search(pattern, line[:1000])), "")
    return f"{message}. {hint or 'Mend the TOML there.'}"


def explain_settings(error: ValidationError, root: type[BaseModel]) -> list[str]:
    """One line for each setting at fault."""
    problems: dict[str, str] = {}
    # Unknown names first: a misspelt one is usually why another is missing.
    for detail in sorted(error.errors(), key=lambda detail: detail["type"] != "extra_forbidden"):
        place, _ = _follow(root, detail["loc"])
        problems.setdefault(place, _cause(detail, root).rstrip("."))
    lines = [f"{place}: {cause}" if place else cause for place, cause in problems.items()]
    return [line if line.endswith("?") else f"{line}." for line in lines[:_MOST_SHOWN]]


def suggestion(name: str, known: Iterable[str]) -> str:
    known = list(known)
    plain = name.lower().replace("-", "_")
    close = difflib.get_close_matches(plain, known, 1, 0.7) or [item for item in known if plain in item.split("_")]
    return f"Did you mean `{close[0]}`?" if close else f"Choose from {', '.join(known)}."


def _cause(detail: ErrorDetails, root: type[BaseModel]) -> str:
    kind, place = detail["type"], detail["loc"]
    _, expected = _follow(root, place)
    if kind == "extra_forbidden":
        return _unknown(str(place[-1]), _follow(root, place[:-1])[1], root)
    if kind == "missing":
        return "is missing; add an [apis.NAME] table, or run `sayso init SPEC`" if place == ("apis",) else "is missing"
    if kind == "list_type" and any(map(_section, get_args(expected))):
        return f"is a list of tables; head each one [[{place[-1]}]], with double brackets"
    if kind == "model_type" and len(place) == 2 and isinstance(place[1], str):
        return f"should be a table of settings, headed [{place[0]}.NAME]"
    if kind.endswith(("_type", "_parsing", "_from_float")) and (wanted := _EXPECTED.get(kind.partition("_")[0])):
        return wanted
    return detail["msg"].removeprefix("Value error, ").removeprefix("Input ")


def _unknown(name: str, table: Any, root: type[BaseModel]) -> str:
    section = _section(table)
    advice = suggestion(name, section.model_fields if section else ())
    homes = [heading for heading, other in _tables(root) if name in other.model_fields]
    elsewhere = f" here, only under {' or '.join(homes)}" if homes else ""
    return f"is not a setting{elsewhere}. {advice}"


def _follow(root: type[BaseModel], place: Place) -> tuple[str, Any]:
    """The dotted name of a place, and the type expected there. What pydantic appends to a place is dropped."""
    name = ""
    expected: Any = root
    for part in place:
        if section := _section(expected):
            field = section.model_fields.get(str(part))
            expected = field.annotation if field else None
        elif get_origin(expected) in (dict, list):
            expected = get_args(expected)[-1]
        else:
            break
        # A whole header line pasted as a name would carry its secret.
        name += f"[{part + 1}]" if isinstance(part, int) else "." + re.sub(r"[:=].*", "…", part, flags=re.DOTALL)[:80]
    return name.removeprefix("."), expected


def _section(annotation: Any) -> type[BaseModel] | None:
    options = () if get_origin(annotation) in (dict, list) else (annotation, *get_args(annotation))
    return next((option for option in options if isinstance(option, type) and issubclass(option, BaseModel)), None)


def _tables(root: type[BaseModel]) -> Iterator[tuple[str, type[BaseModel]]]:
    for name, field in root.model_fields.items():
        container = get_origin(field.annotation)
        heading = f"[{name}.NAME]" if container is dict else f"[[{name}]]" if container is list else f"[{name}]"
        if section := _section(get_args(field.annotation)[-1] if container in (dict, list) else field.annotation):
            yield heading, section
