"""Arazzo's simple conditions, such as `$statusCode == 200 && $response.body#/state != 'failed'`.

As the specification asks, comparisons are loose: case does not count in text, and `'7'` equals 7.
"""

import operator
import re
from collections.abc import Callable
from decimal import Decimal
from typing import Any

from sayso import limits
from sayso.model import jsontext
from sayso.openapi.shapes import as_decimal
from sayso.render.text import shorten
from sayso.routines.errors import WorkflowError

_NUMBER = r"-?[0-9]{1,100}(?:\.[0-9]{1,100})?(?:[eE][-+]?[0-9]{1,3})?"
_TOKEN = re.compile(
    rf"""\s*('(?:[^']|'')*'|"[^"]*"|\$[^\s()=!<>&|]+|&&|\|\||[=!<>]=|[<>!()]|(?:{_NUMBER}|true|false|null)\b)"""
)
_WORDS = {"true": True, "false": False, "null": None}
_ORDERS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}

ValueOf = Callable[[str], Any]


def tokens_of(condition: str) -> list[str]:
    """Raises WorkflowError."""
    tokens, position, condition = [], 0, condition.strip()
    while position < len(condition):
        if not (found := _TOKEN.match(condition, position)):
            raise WorkflowError(
                f"cannot be read from {shorten(condition[position:].strip(), 40)}; "
                "compare with ==, and put text in single quotes"
            )
        tokens.append(found[1])
        position = found.end()
    return tokens


def with_tokens(condition: str, tokens: list[str]) -> str:
    """The condition, spaced as it was, with these in place of its own tokens."""
    left = iter(tokens)
    return _TOKEN.sub(lambda found: found[0].removesuffix(found[1]) + next(left), condition.strip())


def literal(value: str | float | None) -> str:
    return "'" + value.replace("'", "''") + "'" if isinstance(value, str) else jsontext.dumps(value)


def is_true(condition: str, value_of: ValueOf) -> bool:
    """`value_of` gives an expression's value. The whole condition is always read, so any fault raises WorkflowError."""
    reader = _Reader(tokens_of(condition), value_of)
    result = reader.either(0)
    if reader.tokens:
        raise WorkflowError(f"has {shorten(reader.tokens[-1], 40)} where && or || should be")
    return _truth(result)


class _Reader:
    def __init__(self, tokens: list[str], value_of: ValueOf) -> None:
        # The next one is last.
        self.tokens = tokens[::-1]
        self._value_of = value_of

    def _take(self, *wanted: str) -> str | None:
        return self.tokens.pop() if self.tokens and self.tokens[-1] in wanted else None

    def either(self, depth: int) -> Any:
        value = self._both(depth)
        while self._take("||"):
            value = _truth(value) | _truth(self._both(depth))
        return value

    def _both(self, depth: int) -> Any:
        value = self._comparison(depth)
        while self._take("&&"):
            value = _truth(value) & _truth(self._comparison(depth))
        return value

    def _comparison(self, depth: int) -> Any:
        left = self._operand(depth)
        sign = self._take("==", "!=", *_ORDERS)
        return _compare(left, sign, self._operand(depth)) if sign else left

    def _operand(self, depth: int) -> Any:
        if depth > limits.NESTING:
            raise WorkflowError(f"is nested more than {limits.NESTING} levels deep")
        if self._take("!"):
            return not _truth(self._operand(depth + 1))
        if self._take("("):
            value = self.either(depth + 1)
            if not self._take(")"):
                raise WorkflowError("lacks a closing bracket")
            return value
        token = self.tokens.pop() if self.tokens else ""
        if token.startswith("$"):
            return self._value_of(token)
        if token.startswith(("'", '"')):
            return token[1:-1].replace("''", "'") if token[0] == "'" else token[1:-1]
        if token in _WORDS:
            return _WORDS[token]
        if (number := _as_number(token)) is None:
            raise WorkflowError(f"lacks a value {f'before {token}' if token else 'at its end'}")
        return number


def _truth(value: Any) -> bool:
    return bool(value) and value != "false"


def _as_number(value: Any) -> Decimal | None:
    if isinstance(value, str):
        return Decimal(value) if re.fullmatch(_NUMBER, value) else None
    if isinstance(value, bool) or not isinstance(value, int | float | Decimal):
        return None
    number = as_decimal(value) if isinstance(value, float) else Decimal(value)
    return number if number.is_finite() else None


def _compare(left: Any, sign: str, right: Any) -> bool:
    numbers = _as_number(left), _as_number(right)
    if isinstance(left, str) and isinstance(right, str):
        left, right = left.casefold(), right.casefold()
    elif None not in numbers:
        left, right = numbers
    elif sign in _ORDERS:
        return False
    else:
        left, right = (str(side).lower() if isinstance(side, bool | str) else side for side in (left, right))
    return bool(_ORDERS[sign](left, right)) if sign in _ORDERS else (left == right) == (sign == "==")
