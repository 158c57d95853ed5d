"""Conditions that an operator writes in CEL, compiled once and bounded in cost.

A comparison of two different types has no answer here, where CEL would say false: `"101" == 101` must not let a
value slip past a rule. All JSON numbers are one type.
"""

import functools
import logging
import operator
from collections.abc import Callable, Mapping
from typing import Any

import celpy
import lark
from celpy import celtypes
from celpy.adapter import json_to_cel
from celpy.celparser import CELParseError
from celpy.evaluation import Activation, CELEvalError, Evaluator, base_functions

_CHARACTERS = 2000
# Nodes of the syntax tree that one evaluation may visit. A short condition visits about 40.
_STEPS = 100_000
_MACROS = ("all", "exists", "exists_one", "map", "filter")
_NUMBERS = (celtypes.IntType, celtypes.UintType, celtypes.DoubleType)

# The library logs an error with the values that caused it, which may be secret.
for _name in ("celpy", "evaluation", "celtypes"):
    logging.getLogger(_name).setLevel(logging.CRITICAL)


class _TooCostlyError(Exception):
    pass


class Unknown:
    """Stands for a value that is not known yet. A condition that depends on it has no answer."""


class Condition:
    def __init__(self, program: celpy.Runner) -> None:
        self._program = program

    def evaluate(self, variables: Mapping[str, Any]) -> bool | None:
        """None for an error, a missing field, an unknown value, another type, or too much work."""
        try:
            evaluator = _BoundedEvaluator(self._program.ast, self._program.new_activation(), [_STEPS])
            result = evaluator.evaluate({name: _to_cel(value) for name, value in variables.items()})
        except Exception:
            return None
        return bool(result) if isinstance(result, bool | celtypes.BoolType) else None


@functools.cache
def compiled(source: str, variables: tuple[str, ...]) -> Condition:
    """Raises ValueError, in words for the operator, unless it is an expression over these variables."""
    if len(source) > _CHARACTERS:
        raise ValueError(f"is longer than {_CHARACTERS:,} characters; split it into several rules")
    environment = celpy.Environment()
    try:
        tree = environment.compile(source)
    except CELParseError as error:
        raise ValueError(f"is not valid CEL at column {error.column}; write one such as `body.amount > 100`") from None
    _check_names(tree, variables)
    return Condition(environment.program(tree, functions=_FUNCTIONS))


def _check_names(tree: lark.Tree[Any], variables: tuple[str, ...]) -> None:
    """A misspelt name would otherwise show only as a rule that always applies, or never."""
    methods = [(str(call.children[1]), call) for call in tree.find_data("member_dot_arg")]
    bound = {
        str(next(call.children[2].children[0].find_data("ident")).children[0])
        for name, call in methods
        if name in _MACROS and len(call.children) > 2 and any(call.children[2].children[0].find_data("ident"))
    }
    for ident in tree.find_data("ident"):
        if (name := str(ident.children[0])) not in (*variables, *bound, *base_functions):
            raise ValueError(f"uses `{name}`, which is not a variable; use {', '.join(variables)}")
    for name in [name for name, _ in methods] + [str(call.children[0]) for call in tree.find_data("ident_arg")]:
        if name not in (*base_functions, *_MACROS, "has", "dyn"):
            raise ValueError(f"calls `{name}`, which is not one of CEL's standard functions")


class _BoundedEvaluator(Evaluator):
    def __init__(self, ast: lark.Tree[Any], activation: Activation, steps_left: list[int]) -> None:
        super().__init__(ast, activation)
        # A list of one, which the evaluators of macros share.
        self._steps_left = steps_left

    def sub_evaluator(self, ast: lark.Tree[Any]) -> Evaluator:
        return _BoundedEvaluator(ast, self.activation, self._steps_left)

    def visit_children(self, tree: lark.Tree[Any]) -> Any:
        self._steps_left[0] -= 1
        if self._steps_left[0] < 0:
            raise _TooCostlyError
        return super().visit_children(tree)

    def macro_has_eval(self, exprlist: lark.Tree[Any]) -> Any:
        """The library says false for every error. Only a key that an object lacks is that."""
        value = self.visit_children(exprlist)[0]
        if not isinstance(value, CELEvalError):
            return celtypes.BoolType(True)
        return celtypes.BoolType(False) if KeyError in value.args else value


def _to_cel(value: Any) -> Any:
    if isinstance(value, dict):
        return celtypes.MapType({celtypes.StringType(key): _to_cel(item) for key, item in value.items()})
    if isinstance(value, list):
        return celtypes.ListType(map(_to_cel, value))
    if isinstance(value, Unknown) or (type(value) is int and abs(value) >= 2**63):
        return CELEvalError("not known")
    return json_to_cel(value)


def _comparison(sign: str, compare: Callable[[Any, Any], bool]) -> Callable[[Any, Any], Any]:
    def compared(left: Any, right: Any) -> Any:
        if isinstance(left, _NUMBERS) and isinstance(right, _NUMBERS):
            return celtypes.BoolType(compare(_plain(left), _plain(right)))
        return base_functions[f"_{sign}_"](left, right) if _comparable(left, right) else CELEvalError("no answer")

    return compared


def _contains(item: Any, container: Any) -> Any:
    if not isinstance(container, celtypes.ListType | celtypes.MapType):
        return CELEvalError("no answer")
    answers = [_FUNCTIONS["_==_"](item, each) for each in container]
    known = [answer for answer in answers if not isinstance(answer, CELEvalError)]
    return celtypes.BoolType(any(known)) if any(known) or len(known) == len(answers) else CELEvalError("no answer")


def _comparable(left: Any, right: Any) -> bool:
    """Both are known and of one type, all the way down. Anything can be compared with null."""
    if isinstance(left, CELEvalError) or isinstance(right, CELEvalError):
        return False
    if isinstance(left, list) and isinstance(right, list):
        return all(map(_comparable, left, right))
    if isinstance(left, dict) and isinstance(right, dict):
        return all(_comparable(left[key], right[key]) for key in left.keys() & right.keys())
    return type(left) is type(right) or left is None or right is None


def _plain(number: Any) -> int | float:
    return float(number) if isinstance(number, float) else int(number)


_SIGNS = {
    "==": operator.eq,
    "!=": operator.ne,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}
_FUNCTIONS: dict[str, Any] = {
    "_in_": _contains,
    **{f"_{sign}_": _comparison(sign, test) for sign, test in _SIGNS.items()},
}
