"""Works a message into the task: as a new request, as an answer, or as a change to what was proposed."""

import re
from datetime import datetime

from sayso.contracts.planning import Ask
from sayso.model.steps import Step, leaves, replace_at
from sayso.openapi.search import stems
from sayso_planner.builtin import changes, deciding
from sayso_planner.builtin.draft.questions import in_words
from sayso_planner.builtin.draft.steps import key_of
from sayso_planner.builtin.index import Index
from sayso_planner.builtin.parse import english
from sayso_planner.builtin.parse.request import Request
from sayso_planner.builtin.parse.spans import Span, bits
from sayso_planner.builtin.rank.readings import Found, Reading
from sayso_planner.builtin.rank.search import Context, Search
from sayso_planner.builtin.rank.weights import Weights
from sayso_planner.builtin.task import Pending, Settled, Task

_AGREES = re.compile(r"(?i)\W*(yes|y|yep|yeah|ok|okay|sure|correct|right|go on|go ahead|do it|that one)( please)?\W*")
_OTHER = re.compile(r"(?i)\W*(no\W+)?((an)?other|wrong) operations?\W*")
_ALSO = re.compile(r"(?i)(?:(?:and|also|plus)\b,? )+(?P<a>.+?)(?: too| as well)?|(?P<b>.+?),? (?:too|as well)")
_AGAIN = re.compile(r"(?i)(?:now |and )?(?:(?:do )?(?:the )?same (?:for|with|to)|(?:what|how) about) (.+?)\??")
# A value of one of these forms only takes the place of another of that form.
_FORMS = ("number", "pair", "email", "url", "moment", "quantity")


class Conversation:
    """Its methods raise QuestionError."""

    def __init__(self, index: Index, weights: Weights, now: datetime) -> None:
        self._index, self._weights, self._now = index, weights, now

    def searches(self, task: Task) -> list[Search]:
        """One for each part of the request. They share a context, to which the caller adds each part's reading."""
        if task.joined is None:
            task.joined = self._reads_joined(task)
        context = Context(self._now, task.earlier, [])
        return [Search(self._index, part, context, self._weights) for part in self._request(task).parts]

    def _reads_joined(self, task: Task) -> bool:
        """Whether "…and make it private" only gives values for the command before it."""
        apart, joined = (task.model_copy(update={"joined": each}) for each in (False, True))
        parts = self._request(apart).parts
        searches = self.searches(joined)
        if len(searches) != 1 or len(parts) == 1:
            return False
        later = [at for part in parts[1:] for at in part.content]
        best = next(iter(searches[0].readings(searches[0].shortlist())), None)
        if not best or any(at in later and searches[0].marked & bits(at) for at in best.leftover):
            return False
        first = Search(self._index, parts[0], Context(self._now, task.earlier), self._weights)
        alone = next(iter(first.readings(first.shortlist())), best)
        gives = [option for option in best.taken if option.used & bits(*later) and not option.slot.in_path]
        # Any other verb has to name a field, as in "…and label it x".
        verbs = [part.clause.verb_at[:1] for part in parts[1:] if part.clause.verb not in english.VALUE_VERBS]
        named = all(any(each.explained & bits(*verb) for each in gives) for verb in verbs)
        optional = all(not isinstance(each.fill, Found) or each.slot.required_in is None for each in gives)
        keeps = alone.action is best.action and not alone.used & ~best.used
        return keeps and bool(gives) and named and optional

    def advance(self, task: Task, ask: Ask) -> Task:
        message = ask.message.strip()
        if ask.cause == "lookups":
            task.request = task.request or message
            return _follow_edits(task, ask) if ask.edited else task
        pending, task.pending = task.pending, None
        if not task.request or (len(message) > changes.LONGEST and not (pending and pending.needed)):
            return task.next(message)
        if ask.cause == "request":
            return self._follow_up(task, message)
        task.said += [task.request] * (task.request not in task.said) + [message]
        if _OTHER.fullmatch(message):
            task.parts[str(pending.part if pending else 0)] = Settled(wants_choices=True)
            return task
        if pending and self._answer(task, pending, ask):
            return task
        return self._change(task, message, pending)

    def _follow_up(self, task: Task, message: str) -> Task:
        """ "And Basil too" and "same for ivan" repeat the finished task on another thing."""
        found = _AGAIN.fullmatch(changes.bare(message)) or _ALSO.fullmatch(changes.bare(message))
        other = next(filter(None, found.groups())) if found else ""
        if other and not self._has_verb(other) and (request := self._swapped(task, changes.Swap(other))):
            repeated = task.next(request)
            repeated.parts = {key: type(part)(operation=part.operation) for key, part in task.parts.items()}
            return repeated
        return task.next(message)

    def _answer(self, task: Task, pending: Pending, ask: Ask) -> bool:
        """Whether the message answers the question."""
        message, settled = ask.message.strip(), task.part(pending.part)
        if (choice := _choice(pending, ask)) is not None:
            if pending.about == "operation":
                settled.operation = pending.choices[choice]
            else:
                task.picked[pending.sought] = pending.choices[choice]
            return True
        if pending.choices and message.isdigit() and pending.about == "operation":
            raise in_words(f"Choose a number from 1 to {len(pending.choices)}, or ask in other words.", pending)
        if pending.about != "fields":
            return False
        if ask.answer:
            values = {k: v for k, v in ask.answer.values.items() if v not in (None, "", [], pending.shown.get(k))}
            task.said += [str(value) for _, value in leaves(Step.model_construct(method="", path="", body=values))]
        elif _AGREES.fullmatch(message) and not (len(pending.needed) == 1 and message.lower() == "yes"):
            values = {}
        elif not (values := self._values_in_words(task, pending, message)):
            return False
        settled.values |= values
        settled.reviewed = settled.reviewed or not pending.needed or bool(ask.answer)
        return True

    def _values_in_words(self, task: Task, pending: Pending, message: str) -> dict[str, object]:
        action = self._index.actions.get(task.part(pending.part).operation)
        if not action:
            return {}
        if settings := changes.settings_in(self._index, self._weights, self._now, action, message[: changes.LONGEST]):
            return {slot.pointer: value for slot, value in settings.items()}
        slots = [slot for pointer in pending.needed if (slot := action.slot_at(pointer))]
        pieces = re.split(r"/|\n|, ?", message) if len(slots) > 1 else [message]
        if len(pieces) != len(slots) or _is_refusal(message) or self._is_request(task, message):
            return {}
        return {slot.pointer: changes.typed(slot, piece) for slot, piece in zip(slots, pieces, strict=True)}

    def _change(self, task: Task, message: str, pending: Pending | None) -> Task:
        change = changes.bare(message)
        if _AGREES.fullmatch(message) or not change:
            return task
        if _is_refusal(message):
            return Task(request=message)
        if (also := _ALSO.fullmatch(change)) and (other := also["a"] or also["b"]):
            added = other if self._has_verb(other) else self._swapped(task, changes.Swap(other), only_part=True)
            if added:
                task.request = f"{task.request.rstrip('. ')}, and {added}"
                return task
        if pending and pending.about == "record" and not self._has_verb(change):
            return self._renamed(task, pending, changes.swaps_in(change)[-1].new)
        if self._amend(task, change):
            return task
        if self._has_verb(change):
            return self._redirected(task, change)
        if pending and pending.about == "operation":
            return task.next(message)
        raise in_words('I did not follow that change. Name a value, as in "use 8 instead of 7", or ask again in full.')

    def _renamed(self, task: Task, pending: Pending, name: str) -> Task:
        if pending.sought in task.request:
            start = task.request.rindex(pending.sought)
            name = name.strip('"') if task.request[start - 1 : start] == '"' else _quoted(name)
            task.request = task.request[:start] + name + task.request[start + len(pending.sought) :]
        else:
            task.part(pending.part).values[pending.sought.lstrip("\0")] = name.strip('"')
        return task

    def _amend(self, task: Task, change: str) -> bool:
        """Puts one value for another in the request, or sets a field. The operations stay as they were."""
        swaps = changes.swaps_in(change)
        request = next(filter(None, (self._swapped(task, swap) for swap in swaps[:-1])), None)
        for search, reading in reversed(self._readings(task) if not request else []):
            settings = changes.settings_in(self._index, self._weights, self._now, reading.action, change)
            if settings and not any(slot.role == "thing" and slot in reading.fills for slot in settings):
                task.part(search.part.number).values |= {slot.pointer: value for slot, value in settings.items()}
                task.part(search.part.number).reviewed = True
                return True
        # In "use order 8", "order" is no verb.
        names_kind = swaps[-1].new != change and set(stems(swaps[-1].new)[:1]) & self._index.vocabulary.kinds
        if not request and (names_kind or not self._has_verb(swaps[-1].new)):
            request = self._swapped(task, swaps[-1])
        task.request = request or task.request
        return bool(request)

    def _redirected(self, task: Task, change: str) -> Task:
        """ "No, add it instead" does another thing to the same object. A whole request stands by itself."""
        found = re.fullmatch(r"(?i)(\w+) (it|them)\b(.*)", change)
        for search, reading in self._readings(task)[-1:]:
            spans = [fill.span for fill in reading.fills.values() if isinstance(fill, Found) and fill.span]
            if found and spans:
                name = _text_at(search.part.request, spans[-1])
                # With no other place given, the place stays too.
                change = f"{found[1]} {name}{found[3] or search.part.text.partition(name)[2]}"
        new = task.next(change)
        new.said = task.said
        return new

    def _request(self, task: Task) -> Request:
        return Request(task.request, self._index.vocabulary, self._now, tuple(task.topic), join=bool(task.joined))

    def _readings(self, task: Task) -> list[tuple[Search, Reading]]:
        """For the parts whose operation is known."""
        known = [(each, self._index.actions.get(task.part(each.part.number).operation)) for each in self.searches(task)]
        return [(search, search.readings([action])[0]) for search, action in known if action]

    def _swapped(self, task: Task, swap: changes.Swap, *, only_part: bool = False) -> str | None:
        """The request with the new value in place of the one that it most resembles."""
        new = Request(swap.new, self._index.vocabulary, self._now)
        readings = self._readings(task)
        held = [(search, *pair) for search, best in readings for each in best.walk() for pair in each.spans().items()]
        kinds = {word for _, slot, _ in held for word in (*slot.kind, *slot.words)}
        tokens = [each for each in new.tokens if not each.is_filler and (each.stem not in kinds or each.form != "word")]
        if not tokens or len(tokens) > 6:
            return None
        text, named = swap.new[tokens[0].start : tokens[-1].end], set(stems(swap.new)) & kinds
        form = next((span.form for span in new.spans if span.text == text and span.form in _FORMS), "name")
        olds = (swap.old.strip('"').casefold(), swap.old.casefold().rpartition(" ")[2])
        targets, fitting = [best.action.target for _, best in readings], []
        for search, slot, span in held:
            for member in span.members if not only_part else [span]:
                own = "pair" if member.form in ("left", "right") else member.form if member.form in _FORMS else "name"
                if _text_at(search.part.request, member).strip('"').casefold() in olds if swap.old else own == form:
                    is_named, is_thing = bool(named & {*slot.kind, *slot.words}), slot.role == "thing"
                    likeness = (is_named, is_thing, search.part.number, not slot.in_path or slot in targets)
                    fitting.append((likeness, member, search.part))
        if not fitting:
            return None
        _, span, part = max(fitting, key=lambda each: each[0])
        start, end = part.request.tokens[span.start].start, part.request.tokens[span.end - 1].end
        first = task.request.index(part.text) if only_part else 0
        last = first + len(part.text) if only_part else len(task.request)
        return task.request[first:start] + (_quoted(text) if form == "name" else text) + task.request[end:last]

    def _has_verb(self, text: str) -> bool:
        request = Request(text, self._index.vocabulary, self._now)
        for part in request.parts:
            clause = part.clause
            is_known = clause.verb in english.KNOWN_VERBS - {"name", "call", "title"}
            is_own = part.points_back and any(request.exact[at] & request.vocabulary.known for at in clause.verb_at[:1])
            if clause.mood == "question" or clause.undoes or (len(request.tokens) > 1 and (is_known or is_own)):
                return True
        return False

    def _is_request(self, task: Task, message: str) -> bool:
        """Whether the message is a whole request, so that it is not the value that was asked for."""
        searches = self.searches(Task(request=message)) if len(message) < 300 and self._has_verb(message) else []
        readings = searches[0].readings(searches[0].shortlist()) if searches else []
        if not readings or not deciding.is_sure(searches[0], readings) or readings[0].missing() or readings[0].leftover:
            return False
        return not any(isinstance(fill, Found) and not fill.names for fill in readings[0].fills.values())


def _is_refusal(message: str) -> bool:
    refuses = re.match(r"(?i)\W*((no|wait|please)\W+)*(don['\u2019]?t|do not|never)\b", message)
    return bool(refuses) and not re.search(r"(?i)\b(just|only|instead)\b", message)


def _text_at(request: Request, span: Span) -> str:
    return request.text[request.tokens[span.start].start : request.tokens[span.end - 1].end]


def _quoted(name: str) -> str:
    """Several plain words are quoted, so that they are read as one name."""
    return f'"{name}"' if " " in name and name[0] not in "\"'" and not name.istitle() else name


def _choice(pending: Pending, ask: Ask) -> int | None:
    """Counted from 0."""
    text = changes.bare(ask.message).lower()
    found = re.fullmatch(r"(?:the |number |option |#)?(\w+)[.)]?(?: one)?", text)
    number = ask.answer.choice if ask.answer and ask.answer.choice else None
    if not number and found:
        number = int(found[1]) if re.fullmatch(r"[0-9]{1,3}", found[1]) else english.ORDINALS.get(found[1])
    if not number and len(pending.choices) == 1 and _AGREES.fullmatch(ask.message):
        number = 1
    if number:
        return number - 1 if number <= len(pending.choices) else None
    labels = dict(enumerate(map(str.lower, pending.labels)))
    exact = [at for at in labels if labels[at] == text or pending.choices[at].lower().endswith(f" {text}")]
    by_api = [at for at in labels if labels[at].startswith(f"{text}: ")]
    return exact[0] if len(exact) == 1 else by_api[0] if by_api else None


def _follow_edits(task: Task, ask: Ask) -> Task:
    """A person changed the lookups. Where a changed value came from the request, the request changes with it."""
    proposed = [Step.model_validate(each) for each in task.proposed]
    ran = [step for step in ask.previous if key_of(step) not in map(key_of, proposed)]
    for step in (step for step in proposed if key_of(step) not in map(key_of, ask.previous)):
        edit = next((each for each in ran if each.path == step.path), next(iter(ran), None))
        if edit is None:
            raise in_words("A lookup that I need was taken out. Ask again, and give the id yourself.")
        ran.remove(edit)
        values, changed = dict(leaves(edit)), step
        for pointer, old in leaves(step):
            pattern, new = rf"(?<!\w){re.escape(str(old))}(?!\w)", values.get(pointer, old)
            if str(new) != str(old) and (found := re.search(pattern, task.request)):
                text = str(new) if task.request[found.start() - 1 : found.start()] == '"' else _quoted(str(new))
                task.request = task.request[: found.start()] + text + task.request[found.end() :]
                changed = Step.model_validate(replace_at(changed.model_dump(), pointer, new))
        task.edits[key_of(changed)] = key_of(edit)
    return task
