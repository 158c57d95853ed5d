"""Turns a document's bytes into JSON values, whether it is JSON or YAML 1.2."""

import json
import re
from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import yaml

from sayso.decoding import decode
from sayso.openapi.load.yaml12 import TOO_DEEP, Builder
from sayso.openapi.tolerant import DocumentError

# libyaml refuses the controls, and takes the three separators for line breaks, which they are not in YAML 1.2.
_UNREADABLE = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\u2028\u2029\ufffe\uffff]")
_SURROGATE_ESCAPE = re.compile(r"\\\\|\\u[dD][89abAB]\w\w\\u[dD][c-fC-F]\w\w|\\u[dD][89a-fA-F]\w\w")


def parse(content: bytes, name: str, decimal: Callable[[str], float] = float) -> tuple[Any, list[str]]:
    """The document, and the keys that a mapping in it holds twice. Of those the last one counts."""
    source = _unfenced(decode(content))
    start = source.lstrip()[:2]
    if start.startswith("<") and start != "<<":
        raise DocumentError("it is a web page or XML; give the address of the JSON or YAML document itself")
    if start == "//" or (start.startswith(("{", "[")) and not name.lower().endswith((".yaml", ".yml"))):
        return _parse_json(source, decimal)
    if start.startswith(("{", "[")):
        # Most such files are JSON, which is quicker to read and may be indented with tabs.
        with suppress(DocumentError):
            return _parse_json(source, decimal)
    return _parse_yaml(source, decimal)


def _unfenced(source: str) -> str:
    """Without the Markdown fence that a document copied from a page may have. Line numbers stay."""
    if not source.startswith("```"):
        return source
    return "\n" + source.partition("\n")[2].rstrip().removesuffix("```")


def _parse_json(source: str, decimal: Callable[[str], float]) -> tuple[Any, list[str]]:
    repeated: list[str] = []

    def as_mapping(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        if len(found := dict(pairs)) < len(pairs):
            repeated.extend(key for key, count in Counter(key for key, _ in pairs).items() if count > 1)
        return found

    try:
        return json.loads(
            _join_surrogates(source),
            strict=False,
            parse_float=decimal,
            parse_constant=str,
            object_pairs_hook=as_mapping,
        ), repeated
    except RecursionError:
        raise DocumentError(TOO_DEEP) from None
    except json.JSONDecodeError as error:
        problem = error.msg
        if error.doc.startswith(("//", "/*"), error.pos):
            problem = "JSON allows no comments"
        elif error.doc.startswith(("}", "]"), error.pos) and error.doc[: error.pos].rstrip().endswith(","):
            problem = "JSON allows no comma before a closing bracket"
        raise DocumentError(f"it is not valid JSON at line {error.lineno}, column {error.colno}: {problem}") from None
    except ValueError:
        raise DocumentError("it holds a number that is too long to read") from None


def first_undecodable_line(content: bytes) -> int | None:
    before, replaced, _ = decode(content).partition("\ufffd")
    return before.count("\n") + 1 if replaced and "\ufffd".encode() not in content else None


def _join_surrogates(source: str) -> str:
    """Write escaped pairs as their character, and replace a lone half, which could never be stored or sent."""

    def joined(found: re.Match[str]) -> str:
        try:
            return bytes.fromhex(found[0].replace("\\u", "")).decode("utf-16-be", errors="replace")
        except ValueError:
            return found[0]

    return _SURROGATE_ESCAPE.sub(joined, source)


def _parse_yaml(source: str, decimal: Callable[[str], float]) -> tuple[Any, list[str]]:
    source = _UNREADABLE.sub(" ", source)
    try:
        try:
            return Builder(source, decimal).build()
        except yaml.MarkedYAMLError as error:
            if "Unicode character escape" not in str(error.problem):
                raise
            return Builder(_join_surrogates(source), decimal).build()
    except yaml.MarkedYAMLError as error:
        raise DocumentError(_yaml_problem(error, source)) from None
    except (yaml.YAMLError, UnicodeError):
        raise DocumentError("it is neither JSON nor YAML") from None


def _yaml_problem(error: yaml.MarkedYAMLError, source: str) -> str:
    # Newer versions of libyaml have a bound of their own, which their look-ahead reaches first.
    if "nesting depth" in str(error.problem):
        return TOO_DEEP
    line, column = (error.problem_mark.line, error.problem_mark.column) if error.problem_mark else (0, 0)
    nearby = "\n".join(source.split("\n", line + 1)[max(0, line - 1) : line + 1])
    problem = str(error.problem)
    if re.search(r"^ *\t", nearby, re.MULTILINE):
        problem = "YAML is indented with spaces, not tabs"
    elif re.search(r"^ *\xa0|:\xa0", nearby, re.MULTILINE):
        problem = "this line or the one above has a no-break space where a plain space is needed"
    return f"it is not valid YAML at line {line + 1}, column {column + 1}: {problem}"
