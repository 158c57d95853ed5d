"""Arazzo's runtime expressions, such as `$inputs.name`, worked out as far as they can be before anything is sent.

What only a reply will tell becomes a `Pending`, and so a reference in the plan.
"""

import re
from collections.abc import Callable, Collection
from dataclasses import dataclass, field
from typing import Any

from sayso import limits
from sayso.model import jsontext
from sayso.model.steps import Reference, escape_token, follow_pointer
from sayso.openapi.encode.pending import Pending, holds_pending, unmark
from sayso.openapi.hints import suggestion
from sayso.render.text import shorten
from sayso.routines.errors import InputError, WorkflowError

# Wider than Arazzo's own list, so that a slip such as `$input.name` is refused and not sent as text.
_START = (
    r"\$(?:(?:url|method|statusCode)(?![^}])"
    r"|(?i:request|response|inputs?|outputs?|steps?|workflows?|sourceDescriptions?|components?)\.)"
)
_WHOLE = re.compile(_START)
EMBEDDED = re.compile(rf"\{{({_START}[^{{}}]*)\}}")
_KEY = re.compile(r"\.([^.\[\]#]+)|\[([0-9]{1,9})\]")
# While a routine is checked at load, each input stands in as a reference to this step, which no plan has.
INPUT_STEP = limits.STEPS + 1
_BUDGET_BYTES = 8 * limits.PLAN_BYTES


@dataclass(frozen=True)
class Absent:
    """An optional input that was not given. A parameter or a field with this value is left out."""

    # The input of the routine that would supply it. Empty if none can.
    name: str

    def needed(self, expression: str) -> InputError | WorkflowError:
        if self.name:
            return InputError(self.name, "is required")
        return WorkflowError(f"{expression} is needed here, and the step that calls this workflow does not give it")


class Budget:
    """Bounds what expressions produce, since workflows that call each other can double a value at every level."""

    def __init__(self) -> None:
        self._left = _BUDGET_BYTES

    def spend(self, value: Any) -> None:
        self._left -= len(jsontext.dumps(value, default=str))
        if self._left < 0:
            raise WorkflowError(f"its values come to more than {limits.PLAN_BYTES // 1024} KiB; use smaller ones")


# Worked out only when a later step uses it, so an output that nothing needs cannot get a workflow refused.
Outputs = dict[str, Callable[[], Any]]


@dataclass(frozen=True)
class Sent:
    """The call that `$response` speaks of."""

    number: int
    # The reply's headers that Sayso keeps, in lower case.
    headers: Collection[str]


@dataclass(frozen=True)
class Scope:
    inputs: dict[str, Any]
    budget: Budget
    steps: dict[str, Outputs] = field(default_factory=dict)
    # These two are set for a step's own outputs and criteria.
    sent: Sent | None = None
    called: Outputs | None = None

    def fill(self, value: Any, escape: Callable[[str], str] = str) -> Any:
        """The value with each expression in it worked out. `escape` is for values that go inside a text."""
        if isinstance(value, dict):
            if reserved := value.keys() & {"$step", "$file"}:
                raise WorkflowError(f"{min(reserved)} has no meaning in a workflow; use $steps or $inputs")
            filled = {key: self.fill(item, escape) for key, item in value.items()}
            return {key: item for key, item in filled.items() if not isinstance(item, Absent)}
        if isinstance(value, list):
            return [item for each in value if not isinstance(item := self.fill(each, escape), Absent)]
        if not isinstance(value, str):
            return value
        if whole := EMBEDDED.fullmatch(value):
            return self.evaluate(whole[1])
        return self.evaluate(value.strip()) if _WHOLE.match(value) else self._text(value, escape)

    def _text(self, template: str, escape: Callable[[str], str]) -> Any:
        parts, unknown = EMBEDDED.split(template), None
        for index in range(1, len(parts), 2):
            expression = parts[index]
            value = self.evaluate(expression)
            if isinstance(value, Absent):
                raise value.needed(expression)
            if is_unknown_input(value):
                unknown = unknown or value
            elif holds_pending(value):
                raise WorkflowError(
                    f"{{{expression}}} is a step's output inside a text, which a fixed plan cannot show; "
                    "make it the whole value"
                )
            else:
                parts[index] = escape(value if isinstance(value, str) else jsontext.dumps(value))
        return unknown or "".join(parts)

    def evaluate(self, expression: str) -> Any:
        try:
            value = self._evaluate(expression)
        except WorkflowError as error:
            raise WorkflowError(f"{shorten(expression, 120)}: {error}") from None
        self.budget.spend(unmark(value))
        return value

    def _evaluate(self, expression: str) -> Any:
        source, _, rest = expression.partition(".")
        if source == "$inputs":
            name, rest = _named(rest, self.inputs, "the workflow has no such input")
            return _inside(self.inputs[name], rest, name)
        if source == "$steps":
            step, rest = _named(rest, self.steps, "no earlier step has that id")
            if not rest.startswith(".outputs."):
                raise WorkflowError(f"write it as $steps.{step}.outputs.NAME")
            return _output(self.steps[step], rest.removeprefix(".outputs."))
        if source == "$outputs" and self.called is not None:
            return _output(self.called, rest)
        if source == "$response" and self.sent:
            return Pending(reply_reference(rest, self.sent))
        raise WorkflowError("a plan cannot take a value from this; use $inputs.NAME or $steps.ID.outputs.NAME")


def is_unknown_input(value: Any) -> bool:
    return isinstance(value, Pending) and value.reference.step == INPUT_STEP


def looks_like_expression(text: str) -> bool:
    return bool(_WHOLE.match(text) or EMBEDDED.search(text))


def reply_reference(place: str, sent: Sent) -> Reference:
    """`place` is what follows `$response.`."""
    if place.startswith("header."):
        if (name := place.removeprefix("header.")).lower() not in sent.headers:
            raise WorkflowError("Sayso keeps only Location, ETag and the headers that the API's document declares")
        return Reference(sent.number, "", name)
    if not place.startswith("body"):
        raise WorkflowError("a reply has $response.body and $response.header.NAME")
    return Reference(sent.number, pointer_of(place.removeprefix("body")))


def pointer_of(path: str) -> str:
    """A JSON Pointer, from either of Arazzo's spellings: `#/items/0/id` or `.items[0].id`."""
    keys, _, pointer = path.partition("#")
    if _KEY.sub("", keys) or pointer[:1] not in ("", "/") or re.search("~(?![01])", pointer):
        raise WorkflowError("write a place in a value as #/items/0/id")
    return "".join(f"/{escape_token(name or index)}" for name, index in _KEY.findall(keys)) + pointer


def _named(text: str, names: Collection[str], otherwise: str) -> tuple[str, str]:
    """The name that the text starts with, and the rest. A name may itself hold dots."""
    fitting = [name for name in names if text.startswith(name) and text[len(name) :][:1] in ("", ".", "#", "[")]
    if not fitting:
        raise WorkflowError(f"{otherwise}; {suggestion(re.split('[.#]', text)[0], names, 'add it')}")
    name = max(fitting, key=len)
    return name, text[len(name) :]


def _output(outputs: Outputs, text: str) -> Any:
    name, rest = _named(text, outputs, "there is no such output")
    return _inside(outputs[name](), rest, "")


def _inside(value: Any, path: str, input_name: str) -> Any:
    tokens = pointer_of(path).split("/")[1:]
    for index, token in enumerate(tokens):
        if isinstance(value, Absent):
            break
        if isinstance(value, Pending):
            if value.reference.header:
                raise WorkflowError("a header has no parts")
            pointer = "/".join([value.reference.pointer, *tokens[index:]])
            return Pending(value.reference._replace(pointer=pointer))
        try:
            value = follow_pointer(value, f"/{token}")
        except LookupError:
            return Absent(".".join([input_name, *tokens]) if input_name else "")
    return value
