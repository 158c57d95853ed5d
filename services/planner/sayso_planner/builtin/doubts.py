"""Why the planner asks instead of proposing, and how it puts each question."""

from collections.abc import Sequence
from typing import Any, Literal

from pydantic import BaseModel

from sayso import limits
from sayso.model import questions
from sayso.render.text import code, inline, shorten
from sayso_planner.builtin.actions import Action, first_sentence, title_of
from sayso_planner.builtin.matching import Item, key_for, names_of
from sayso_planner.builtin.readings import Found, Reading
from sayso_planner.builtin.slots import Slot
from sayso_planner.builtin.wording import field_name, noun_for

_MOST_LISTED = 10


class Question(BaseModel):
    """What the answer will be about."""

    about: Literal["value", "item", "route", "change"]
    # The part of the request, from 0.
    part: int = 0
    # The slot that lacks a value, or the lookup that found several things.
    subject: str = ""
    # The name that was looked for, or the words that introduce the missing value.
    name: str = ""
    # The key of the action that lacks a value.
    action: str = ""
    # What each numbered choice stands for, and its label.
    choices: list[tuple[Any, str]] = []


class Doubt(Exception):
    """`form` is the question as the inbox draws it."""

    def __init__(self, reply: str, question: Question | None = None, form: questions.Question | None = None) -> None:
        self.reply, self.form = reply, form
        self.question = question or Question(about="change")


class TooMany(Doubt):
    def __init__(self) -> None:
        super().__init__(f"That would take more than {limits.STEPS} calls, the most in one plan. Which ones first?")


class MissingValue(Doubt):
    """The reply asks for one value, and the form for the `others` too."""

    def __init__(self, action: Action, slot: Slot, *others: Slot) -> None:
        partner = action.partner_of(slot)
        wanted = f"{slot.name}/{partner.name}" if partner else slot.name
        about = shorten(first_sentence(slot.description), 120)
        lines = [f"{inline(title_of(action.operation))} ({_route(action)}) needs a value for {code(wanted)}"]
        lines.append(f" ({inline(about)})." if about and not partner else ".")
        if slot.choices:
            lines.append(f" It can be {', '.join(code(str(choice)) for choice in slot.choices[:20])}.")
        lead = "in" if partner else f"with {field_name(slot)}"
        question = Question(about="value", subject=slot.name, name=lead, action=action.key)
        text = f"{title_of(action.operation)} needs more values."
        form = questions.Question(text=text, fields=[_field(each) for each in (slot, *others)])
        super().__init__("".join(lines) + " What should it be?", question, form)


class NoMatch(Doubt):
    def __init__(self, slot: Slot, found: Found, name: str, items: list[Item], complete: bool) -> None:
        noun = inline(noun_for(found, slot))
        sought = f"{noun} named {code(shorten(name, 200))}" if name else f"such {noun}"
        if complete:
            reply = f"I found no {sought}."
        else:
            reply = f"I saw no {sought} in the pages that I may read, but the list goes on, so there may be one."
        choices = _choices(slot, items)
        if choices:
            reply += (
                f" There {'is' if len(items) == 1 else 'are'}:\n\n{_listed(choices, len(items))}\n\nWhich do you mean?"
            )
        else:
            reply += " Try another name, or give its id." if name else " Give its name or its id."
        sought_key = f"{found.node.action.key} {name}"
        cut = "" if complete else " in the pages that I may read, but the list goes on"
        form = _records_form(f"I found no such {noun_for(found, slot)}{cut}. Which do you mean?", found, choices)
        super().__init__(reply, Question(about="item", subject=sought_key, name=name, choices=choices), form)


class SeveralMatches(Doubt):
    def __init__(
        self, slot: Slot, found: Found, name: str, items: list[Item], sought: str, exact: bool, complete: bool
    ) -> None:
        noun, shown = inline(noun_for(found, slot)), code(shorten(name, 200))
        if not name:
            opening = f"Which {noun} do you mean?"
        elif exact:
            opening = f"More than one {noun} is named {shown}. Which do you mean?"
        else:
            where = "" if complete else " in the pages that I may read"
            opening = (
                f"No {noun}{where} is exactly {shown}. Do you mean {'this one' if len(items) == 1 else 'one of these'}?"
            )
        choices = _choices(slot, items)
        reply = f"{opening}\n\n{_listed(choices, len(items))}\n\nReply with its name, or its number in this list."
        form = _records_form(f"Which {noun_for(found, slot)} do you mean?", found, choices)
        super().__init__(reply, Question(about="item", subject=sought, name=name, choices=choices), form)


class UnclearRoute(Doubt):
    def __init__(self, text: str, readings: Sequence[Reading]) -> None:
        actions = list({reading.node.action.key: reading.node.action for reading in readings}.values())
        several = len({action.operation.api for action in actions}) > 1
        choices = [(action.key, f"{action.operation.api}: " * several + _titled(action)) for action in actions]
        listed = "\n".join(
            f"{place}. {inline(choices[place - 1][1])} ({_route(action)})" for place, action in enumerate(actions, 1)
        )
        if readings[0].leftover:
            opening = f"{_unplaced(text, readings[0])} Leaving that out, the nearest that I can do is:"
        else:
            opening = f"I am not sure what {code(shorten(text, 200))} asks for. It could be:"
        closing = (
            "Reply `1` if that is what you mean"
            if len(actions) == 1
            else "Reply with the number of the one that you mean"
        )
        left = ", ".join(shorten(word, 60) for word in readings[0].leftover[:5])
        form = questions.Question(
            text=f"I could not place: {left}. " * bool(left) + "Which of these do you mean?",
            choices=[_choice(text, action) for (_, text), action in zip(choices, actions, strict=True)],
        )
        reply = f"{opening}\n\n{listed}\n\n{closing}, or say it another way."
        super().__init__(reply, Question(about="route", choices=choices), form)


class UnplacedWords(Doubt):
    """Never offers to delete without them: "remove the title of X" must not lead to removing X."""

    def __init__(self, text: str, reading: Reading) -> None:
        super().__init__(
            f"{_unplaced(text, reading)} I propose no deletion that I only partly understand. Say it another way."
        )


def _field(slot: Slot) -> questions.QuestionField:
    stated = {"type": slot.shape.type or "string", "format": slot.shape.format, "enum": list(slot.shape.choices)}
    schema: dict[str, Any] = {keyword: value for keyword, value in stated.items() if value}
    schema = {"type": "array", "items": schema} if slot.many else schema
    described = {"description": shorten(slot.description, 300)} if slot.description else {}
    return questions.QuestionField(pointer=slot.pointer, json_schema=schema | described, required=True)


def _choice(text: str, action: Action) -> questions.Choice:
    operation = action.operation
    return questions.Choice(text=text, api=operation.api, method=operation.method, path=operation.path)


def _records_form(text: str, found: Found, choices: list[tuple[Any, str]]) -> questions.Question | None:
    labels = [f"{label} (id {value})" if label and label != value else str(value) for value, label in choices]
    listed = [_choice(label, found.node.action) for label in labels]
    return questions.Question(text=text, choices=listed) if listed else None


def _unplaced(text: str, reading: Reading) -> str:
    unplaced = ", ".join(code(shorten(word, 60)) for word in reading.leftover[:5])
    return f"I could not place {unplaced} in {code(shorten(text, 200))}."


def _titled(action: Action) -> str:
    return shorten(title_of(action.operation), 100) + (f": {action.selector[1]}" if action.selector else "")


def _route(action: Action) -> str:
    return code(f"{action.operation.method} {action.operation.path}")


def _choices(slot: Slot, items: list[Item]) -> list[tuple[Any, str]]:
    return [
        (item[key_for(slot, item) or ""], shorten(next(iter(names_of(item)), ""), 100)) for item in items[:_MOST_LISTED]
    ]


def _listed(choices: list[tuple[Any, str]], total: int) -> str:
    lines = [
        f"{place}. {inline(label)} (id {inline(str(value))})"
        if label and label != value
        else f"{place}. {inline(str(value))}"
        for place, (value, label) in enumerate(choices, 1)
    ]
    return "\n".join(lines) + (f"\n\n…and {total - len(choices)} more." if total > len(choices) else "")
