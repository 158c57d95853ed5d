"""Works each new message into the task: as an answer, a change, an addition or a new request.

A task is kept as the text of its request, which changes rewrite. So each turn is planned afresh from words that the
user can read back as the plan's goal.
"""

import re
from typing import Any

from pydantic import BaseModel

from sayso.contracts.planning import Ask
from sayso.model.questions import Answer
from sayso.openapi.search import stems
from sayso_planner.builtin.choosing import understand
from sayso_planner.builtin.doubts import Doubt, Question
from sayso_planner.builtin.english import EVERY, ORDINALS
from sayso_planner.builtin.index import Index
from sayso_planner.builtin.matching import fold
from sayso_planner.builtin.rewriting import LONGEST_CHANGE, Rewriter, bare, quoted
from sayso_planner.builtin.tokens import tokenize

_ADDS = re.compile(r"^(?:(?:yes|ok|okay)\W+)?(?:and|also|plus)\b|\b(?:too|as well)\W*$", re.IGNORECASE)
# Not quite an approval, so the same plan is shown again.
_ASSENT = re.compile(
    r"(?:(?:yes|yeah|yep|ok|okay|sure|please|fine|approved?|do it|go ahead|looks good)\b\W*){1,4}", re.I
)
_FOLLOWS = re.compile(r"^\W*(?:now|then|(?:what|how) about|(?:do )?(?:the )?same)\b", re.IGNORECASE)


class Task(BaseModel):
    """The planner's memo."""

    request: str
    # The request before this one, for "it" and "there".
    context: str = ""
    # Answers so far: a value's slot, the things chosen from a lookup, and the operation chosen for a part.
    pins: dict[str, str] = {}
    picked: dict[str, list[Any]] = {}
    routes: dict[str, str] = {}
    # The values from forms, by the action's key and then by pointer.
    filled: dict[str, dict[str, Any]] = {}
    question: Question | None = None


def task_of(ask: Ask) -> Task:
    return Task.model_validate(ask.memo) if "request" in ask.memo else Task(request=ask.goal)


def advance(index: Index, ask: Ask) -> Task:
    """The task once the message is taken into account. Raises Doubt."""
    task, message = task_of(ask), ask.message.strip()
    question, task.question = task.question, None
    if not task.request:
        return Task(request=message)
    if ask.cause == "lookups" or (ask.cause == "feedback" and _ASSENT.fullmatch(message)):
        return task
    live = ask.cause != "request"
    if question and question.about == "value" and ask.answer and ask.answer.values:
        task.filled[question.action] = task.filled.get(question.action, {}) | ask.answer.values
        return task
    if question and live and (answered := _answered(index, task, question, message, ask.answer)):
        return answered
    if live or _ADDS.search(message) or _FOLLOWS.match(message):
        return _continued(index, task, message, live)
    return Task(request=message, context=task.request)


def _continued(index: Index, task: Task, message: str, live: bool) -> Task:
    """`live` says that the task has not run, so that an addition joins it rather than follows it."""
    change, joins = bare(message), live and _ADDS.search(message) is not None
    rewriter = Rewriter(index, task.request, task.context, task.pins)
    if 0 < len(change) < LONGEST_CHANGE and (changed := rewriter.changed(change, keep=joins)):
        return task.model_copy(update={"request": changed}) if live else Task(request=changed, pins=task.pins)
    is_request = any(part.is_request or part.is_whole for part in understand(index, message, task.request))
    # "Assign it to Kim" cannot replace the plan that creates it.
    made = any(part.readings and part.readings[0].node.action.makes for part in understand(index, task.request))
    if is_request and (joins or (live and made and re.search(r"\bit\b", change))):
        return task.model_copy(update={"request": f"{task.request.rstrip('.!')}, and then {change}"})
    if live and not is_request and change != message.rstrip(".!?"):
        raise Doubt("I could not tell what to change. Say the whole request again, as you want it.")
    return Task(request=message, context=task.request)


def _answered(index: Index, task: Task, question: Question, message: str, form: Answer | None) -> Task | None:
    answer = bare(message) or message
    chosen = _chosen(question, message, answer)
    if form and form.choice:
        chosen = [value for value, _ in question.choices[form.choice - 1 : form.choice]]
    if question.about == "route" and chosen:
        task.routes[str(question.part)] = chosen[0]
    elif question.about == "item" and chosen:
        task.picked[question.subject] = chosen
    elif question.about == "value" and not _is_clear_request(index, message):
        parts = understand(index, task.request, task.context, task.pins)
        lead = re.escape(question.name.removeprefix("with "))
        value = re.sub(rf"^(?:the )?(?:{lead}|in|call it|name it)(?: is|:)? ", "", answer, flags=re.IGNORECASE)
        value = value[1:-1] if re.fullmatch(r"([\"'`]).*\1|\u201c.*\u201d", value, re.DOTALL) else value
        end = parts[question.part].end
        task.request = f"{task.request[:end]} {question.name} {quoted(value)}{task.request[end:]}"
        task.pins[value] = question.subject
    else:
        return None
    return task


def _is_clear_request(index: Index, message: str) -> bool:
    """An answer can look like a request, as a title can. It is taken as one only if it reads as one in full."""
    parts = understand(index, message)
    if not parts or len(message.split()) == 1 or not all(part.is_request for part in parts):
        return message.lower().rstrip(".!") in ("never mind", "nevermind", "forget it")
    names_a_kind = any(token.kind for token in tokenize(message, index.vocabulary))
    return all(
        part.clause.negated or (part.is_whole and (names_a_kind or part.readings[0].is_complete)) for part in parts
    )


def _chosen(question: Question, message: str, answer: str) -> list[Any]:
    values = [value for value, _ in question.choices]
    for text in (message, answer):
        if named := [value for value, label in question.choices if label and fold(label) == fold(text)]:
            return named if len(named) == 1 else []
    said = re.sub(r"^(?:the |number |option |no\.? )+| one$", "", answer.lower())
    place = ORDINALS.get(said) or (len(values) if said == "last" else int(said) if re.fullmatch(r"\d\d?", said) else 0)
    if 0 < place <= len(values):
        return [values[place - 1]]
    if by_id := [value for value in values if re.fullmatch(rf"(?:id |#)?{re.escape(str(value).lower())}", said)]:
        return by_id
    if question.about == "item":
        return values if said.removesuffix(" of them") in EVERY | {"both"} and len(values) < 10 else []
    fitting = [value for value, label in question.choices if set(stems(said)) <= set(stems(f"{label} {value}"))]
    return fitting if len(fitting) == 1 and stems(said) else []
