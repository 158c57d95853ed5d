"""Works each new message into the task: as an answer, a change, an addition or a new request.

A task is kept as the text of its request, which changes rewrite. So each turn is planned afresh from words that the
user can read back as the plan's goal.
"""

import re
from collections.abc import Iterator
from typing import Any

from pydantic import BaseModel

from sayso.planning import Ask
from sayso.search import stems
from sayso_planner.builtin import weights
from sayso_planner.builtin.choosing import Part, understand
from sayso_planner.builtin.clauses import Clause
from sayso_planner.builtin.doubts import Doubt, Question
from sayso_planner.builtin.english import EVERY, ORDINALS
from sayso_planner.builtin.index import Index
from sayso_planner.builtin.matching import fold
from sayso_planner.builtin.mentions import Mention, mentions_in
from sayso_planner.builtin.readings import Given, Reading
from sayso_planner.builtin.slots import Slot
from sayso_planner.builtin.tokens import tokenize

_OPENING = re.compile(
    r"^(?:(?:yes|yeah|yep|no|nope|ok|okay|sure|oops|sorry|wait|hmm|actually|but|and|also|now|please|rather|instead|just"
    r"|then|i meant?|i said|use|try|(?:what|how) about|(?:do )?(?:the )?same (?:thing )?(?:for|with|in)|make (?:it|that)"
    r"|(?:change|switch) (?:it|that) to|(?:it|that) should be|it's|it is)\b[\s,.:;!-]*)+",
    re.IGNORECASE,
)
_CLOSING = re.compile(r"(?:[\s,]+(?:instead|too|as well|also|please|then|thanks))*[\s.!?]*$", re.IGNORECASE)
_ADDS = re.compile(r"^(?:(?:yes|ok|okay)\W+)?(?:and|also|plus)\b|\b(?:too|as well)\W*$", re.IGNORECASE)
# Not quite an approval, so the same plan is shown again.
_ASSENT = re.compile(
    r"(?:(?:yes|yeah|yep|ok|okay|sure|please|fine|approved?|do it|go ahead|looks good)\b\W*){1,4}", re.I
)
_FOLLOWS = re.compile(r"^\W*(?:now|then|(?:what|how) about|(?:do )?(?:the )?same)\b", re.IGNORECASE)
_SWAPS = [
    re.compile(pattern, re.IGNORECASE)
    for pattern in (
        r"(?P<new>.+?),? (?:instead of|rather than|and not|not) (?P<old>.+)",
        r"not (?P<old>.+?)(?:,|,? but) (?:use )?(?P<new>.+)",
        r"(?:replace|change|swap) (?P<old>.+?) (?:with|to|for) (?P<new>.+)",
    )
]
_LONGEST_CHANGE = 2000


class Task(BaseModel):
    """The planner's memo."""

    request: str
    # The request before this one, for "it" and "there".
    context: str = ""
    # Answers so far: a value's slot, the things chosen from a lookup, and the operation chosen for a part.
    pins: dict[str, str] = {}
    picked: dict[str, list[Any]] = {}
    routes: dict[str, str] = {}
    question: Question | None = None


def advance(index: Index, ask: Ask) -> Task:
    """The task once the message is taken into account. Raises Doubt."""
    task = Task.model_validate(ask.memo) if "request" in ask.memo else Task(request=ask.goal)
    question, task.question = task.question, None
    message = ask.message.strip()
    if ask.cause == "lookups":
        return task if task.request else Task(request=message)
    if not task.request:
        return Task(request=message)
    live = ask.cause != "request"
    if question and live and (answered := _answered(index, task, question, message)):
        return answered
    if ask.cause == "feedback" and _ASSENT.fullmatch(message):
        return task
    adds = _ADDS.search(message) is not None
    if (live or adds or _FOLLOWS.match(message)) and (changed := _changed(index, task, message, keep=live and adds)):
        return task.model_copy(update={"request": changed}) if live else Task(request=changed, pins=task.pins)
    if live and adds and _is_request(index, message, task.request):
        return task.model_copy(update={"request": f"{task.request.rstrip('.!')}, and then {_bare(message)}"})
    return Task(request=message, context=task.request)


def _bare(message: str) -> str:
    return _CLOSING.sub("", _OPENING.sub("", " ".join(message.split()))) if len(message) < _LONGEST_CHANGE else message


def _is_request(index: Index, message: str, context: str = "") -> bool:
    parts = understand(index, message, context)
    return any(
        part.clause.negated or (part.readings and (part.clause.verb is not None or part.clause.question))
        for part in parts
    )


def _answered(index: Index, task: Task, question: Question, message: str) -> Task | None:
    answer = _bare(message) or message
    chosen = _chosen(question, message, answer)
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
        task.request = f"{task.request[:end]} {question.name} {_quoted(value)}{task.request[end:]}"
        task.pins[value] = question.subject
    else:
        return None
    return task


def _quoted(value: str) -> str:
    if re.fullmatch(r"#?\w[\w./:@-]*\w|\w", value) and not value.isalpha():
        return value
    return f"\u201c{value}\u201d" if '"' in value else f'"{value}"'


def _is_clear_request(index: Index, message: str) -> bool:
    """An answer can look like a request, as a title can. It is taken as one only if it reads as one in full."""
    parts = understand(index, message)
    return bool(parts) and all(
        part.clause.negated
        or (len(part.clause.span) > 1 and (part.clause.verb is not None or part.clause.question) and _is_whole(part))
        for part in parts
    )


def _is_whole(part: Part) -> bool:
    best = part.readings[0] if part.readings else None
    return best is not None and not best.leftover and not best.guessed and best.share >= weights.LEAST_SHARE_OF_WRITE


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


def _changed(index: Index, task: Task, message: str, keep: bool) -> str | None:
    """The request with one thing changed, if that is what the message asks. With `keep`, a value joins the old one."""
    change = _bare(message)
    if not change or len(change) >= _LONGEST_CHANGE:
        return None
    for swap in _SWAPS:
        if (found := swap.fullmatch(change)) and (swapped := _swapped(task.request, found["old"], found["new"])):
            return swapped
    parts = [part for part in understand(index, task.request, task.context, task.pins) if part.readings]
    if not parts or (
        _is_request(index, change) and not re.search(r"\b(it|its)\b", change) and _stands_alone(index, change)
    ):
        return None
    change = re.sub(r"^(?:call|name) it ", "called ", change, flags=re.IGNORECASE)
    change = re.sub(
        r"^(?:set|change|add|make|give it) (?=the |its |a )|^(assign) it\b", r"\1", change, flags=re.IGNORECASE
    )
    for request in _rewritings(index, task, parts, change, keep):
        after = [part for part in understand(index, request, task.context, task.pins) if part.readings]
        if len(after) == len(parts) and all(map(_keeps, parts, after)):
            return request
    if not _is_request(index, message, task.request) and any(map(_is_whole, parts)):
        raise Doubt("I could not tell what to change. Say the whole request again, as you want it.")
    return None


def _stands_alone(index: Index, change: str) -> bool:
    parts = understand(index, change)
    verb_only = len(parts) == 1 and len(parts[0].clause.span) == 1
    sets_a_field = re.match(r"(set|change|add) (the|a) \w+( \w+)? (to |\")", change, re.IGNORECASE) is not None
    lacks = any(None in part.readings[0].node.fills.values() for part in parts if part.readings)
    return not verb_only and not (lacks and (sets_a_field or not parts[0].clause.effects))


def _keeps(before: Part, after: Part) -> bool:
    old, new = before.readings[0], after.readings[0]
    return (
        old.node.action is new.node.action or not _is_whole(before) or not old.node.action.operation.write
    ) and not new.leftover


def _swapped(request: str, old: str, new: str) -> str | None:
    old = old.strip("\"'")
    swapped, count = re.subn(
        rf"[\"']?(?<![\w/-]){re.escape(old)}(?![\w/-])[\"']?", lambda _: new, request, flags=re.IGNORECASE
    )
    repeats_noun = len(new.split()) > len(old.split()) and f"{new.split()[0]} {old}".lower() in request.lower()
    return _swapped(request, f"{new.split()[0]} {old}", new) if repeats_noun else swapped if count == 1 else None


def _rewritings(index: Index, task: Task, parts: list[Part], change: str, keep: bool) -> Iterator[str]:
    """Ways to work a change into the request, the likeliest first."""
    old_tokens = tokenize(task.request, index.vocabulary)
    tokens = tokenize(f"with {change}", index.vocabulary)
    mentions = mentions_in(Clause(range(1, len(tokens))), tokens, f"with {change}")
    replacements = []
    # In "delete it", the verb is no new value.
    for new in () if any(token.word in ("it", "them") for token in tokens) else mentions:
        others = [token for place, token in enumerate(tokens) if token.worth and place not in new.span]
        for slot, old in {(slot, old) for part in parts for slot, old in part.readings[0].node.mentions()}:
            cues = {
                *slot.kinds,
                *slot.words,
                *(old_tokens[old.before].senses if old.before is not None and old.before < len(old_tokens) else ()),
            }
            if old.span.stop <= len(old_tokens) and all(token.means(cues) for token in others):
                likeness = len(others) + _likeness(slot, old, new) - new.cost
                replacements.append(
                    (
                        likeness,
                        old.span.start,
                        old.span.stop,
                        f"with {change}"[tokens[new.span.start].start : tokens[new.span.stop - 1].end],
                    )
                )
    ranked = sorted(set(replacements), reverse=True)
    end = parts[-1].end
    appended = f"{task.request[:end]}, {change}{task.request[end:]}"
    if not ranked or ranked[0][0] < 0 or _sets_a_switch(index, task, appended, parts[-1].readings[0]):
        yield appended
    if ranked and not any(other[0] == ranked[0][0] and other[1] != ranked[0][1] for other in ranked):
        _, start, stop, text = ranked[0]
        cut = old_tokens[stop - 1].end
        if keep:
            yield f"{task.request[:cut]} and {text}{task.request[cut:]}"
        else:
            text = (
                _quoted(text) if old_tokens[start].form == "quoted" and tokens[-1].form in ("word", "capital") else text
            )
            yield f"{task.request[: old_tokens[start].start]}{text}{task.request[cut:]}"


def _sets_a_switch(index: Index, task: Task, appended: str, before: Reading) -> bool:
    def switches(reading: Reading) -> set[tuple[str, Any]]:
        return {
            (slot.name, fill.values)
            for slot, fill in reading.node.fills.items()
            if isinstance(fill, Given) and not fill.mention
        }

    after = understand(index, appended, task.context, task.pins)[-1].readings
    return bool(after) and switches(after[0]) != switches(before)


def _likeness(slot: Slot, old: Mention, new: Mention) -> float:
    """How far a new value looks like the one that it would replace."""
    if old.is_pair != new.is_pair and slot.in_path and (slot.partner or new.is_pair):
        return -2
    likeness = 1.0 if old.form == new.form else -0.5 if "number" in (old.form, new.form) else 0.5
    likeness += 0.5 * (old.is_pair and new.is_pair and bool(slot.partner)) + (new.named and (old.named or slot.is_name))
    return likeness + (0.5 if old.preposition == new.preposition else -0.5 * bool(new.preposition))
