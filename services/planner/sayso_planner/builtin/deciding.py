"""Decides whether the best reading of a part is sure enough to propose, or what to ask."""

from collections.abc import Sequence
from typing import Any

from sayso_planner.builtin.draft import questions
from sayso_planner.builtin.draft.wording import field_name
from sayso_planner.builtin.index.slots import Slot
from sayso_planner.builtin.parse import english
from sayso_planner.builtin.parse.spans import bits, span_of
from sayso_planner.builtin.rank.readings import Fill, Found, Given, Option, Reading
from sayso_planner.builtin.rank.search import Search
from sayso_planner.builtin.rank.trust import trust_in_operation, trust_in_values
from sayso_planner.builtin.rank.values import fill_for
from sayso_planner.builtin.task import Settled

# The least probabilities at which nothing is asked: of a write's operation, of its values given that, and of a read.
SURE_WRITE = 0.7
SURE_WITHOUT_VALUES = 0.85
SURE_VALUES = 0.75
SURE_READ = 0.1
_KNOWN_VERB = ("verb:same", "verb:near", "verb-word", "undone:noun")


class NoOperationError(Exception):
    """No operation shares a word with the request."""


def choose(search: Search, settled: Settled) -> list[Reading]:
    """The readings of the part, the one to draft first. Raises QuestionError or NoOperationError."""
    if action := search.index.actions.get(settled.operation):
        readings = search.readings([action])
    else:
        readings = search.readings(search.shortlist())
        _check_operation(search, readings, settled)
        # Later turns keep to a write's operation, whatever their words do to the ranking.
        if readings[0].action.operation.write or readings[0].missing():
            settled.operation = readings[0].action.key
    best = with_values(search, readings[0], settled.values) if settled.values else readings[0]
    _check_values(search, best, readings, settled)
    return [best, *readings[1:]]


def is_sure(search: Search, readings: Sequence[Reading]) -> bool:
    """Whether the best reading's operation can be used without asking."""
    best, clause = readings[0], search.part.clause
    if not best.action.operation.write:
        chance = sum(reading.probability for reading in readings if reading.action is best.action)
        return chance >= (SURE_READ if clause.verb_class == "read" else SURE_WRITE * 0.7)
    chance = trust_in_operation(search, readings)
    doubtful = {"verb:unexplained", "verb:milder", "unsaid:all"} & best.features.keys()
    if best.action.effect == "delete" and _is_vague(search, best):
        return False
    repeats = any(each.action is best.action for each in search.context.before) and search.part.points_back
    if repeats and best.action.effect != "update":
        return False
    # If the values do not fit either, another operation is the likelier cause.
    fits = not (best.missing() or best.changes_nothing or unplaced(search, best))
    return chance >= (SURE_WRITE if fits else SURE_WITHOUT_VALUES) and clause.mood == "command" and not doubtful


def _is_vague(search: Search, reading: Reading) -> bool:
    """Whether the request says too little, or too much that is not understood, to delete anything on."""
    part, action = search.part, reading.action
    target = reading.spans().get(action.target) if action.target else None
    is_unchecked = "unsaid:noun" in reading.features and "lookups" not in reading.features
    is_bare = target and target.form == "word" and is_unchecked
    # To empty a thing is not to delete it.
    empties = target and part.clause.verb_class == "clear" and action.on_one and action.verb in ("delete", "remove")
    described = {hit.at for hit in search.words.hits(action) if hit.zone == "text"}
    unknown = any(part.request.tokens[at].form == "word" and at not in described for at in reading.leftover)
    return bool(is_bare or empties or unknown or not (part.content or part.points_back))


def _check_operation(search: Search, readings: Sequence[Reading], settled: Settled) -> None:
    if not any(_is_related(search, reading) for reading in readings):
        raise NoOperationError
    if settled.wants_choices or not is_sure(search, readings):
        chances = {r.action: sum(each.probability for each in readings if each.action is r.action) for r in readings}
        first, *others = sorted(chances, key=lambda action: -chances[action])
        done = {reading.action for reading in search.context.before}
        best = [first, *(action for action in others if action not in done)][: questions.MOST_CHOICES]
        apis = {action.operation.api for action in search.index.actions.values()}
        raise questions.which_operation(best, several_apis=len(apis) > 1)


def _is_related(search: Search, reading: Reading) -> bool:
    tokens = search.part.request.tokens
    by_word = any(tokens[hit.at].word not in english.SELF for hit in search.words.hits(reading.action))
    by_verb = any(name.startswith(_KNOWN_VERB) for name in reading.features)
    by_keyword = any(each.used and isinstance(each.fill, Given) and not each.fill.span for each in reading.taken)
    part = search.part
    about_something = part.clause.verb_class == "read" or (part.points_back and "reason" in part.zones)
    about_something |= part.clause.verb_class in english.REMOVING or (by_verb and part.clause.verb_class == "other")
    return by_word or ((by_verb or by_keyword) and not reading.leftover) or (bool(reading.spans()) and about_something)


def with_values(search: Search, reading: Reading, values: dict[str, Any]) -> Reading:
    """The reading with the values that the user gave later, in place of its own."""
    taken = {option.slot: option for option in reading.taken}
    for pointer, value in values.items():
        if slot := reading.action.slot_at(pointer):
            replaced = taken[slot].used | taken[slot].explained if slot in taken else 0
            taken[slot] = Option(slot, _answered(search, reading, slot, value), 0, replaced, {})
    return search.finished(Reading(reading.action, taken=tuple(taken.values())))


def _answered(search: Search, reading: Reading, slot: Slot, value: Any) -> Fill:
    """A name is looked up, and a date or an amount converted. Anything else is sent as it was given."""
    items = value if isinstance(value, list) and (0 in slot.place or slot.role == "thing") else [value]
    if slot.role not in ("thing", "moment", "number") or not all(isinstance(item, str) and item for item in items):
        return Given(tuple(items))
    can_look_up, now = bool(search.index.suppliers(reading.action, slot)), search.context.now
    fills = [fill_for(slot, span_of(item, now), now, can_look_up=can_look_up) for item in items]
    if any(isinstance(fill, Found) for fill in fills):
        return Found(tuple(items))
    return Given(tuple(f.values[0] if isinstance(f, Given) else item for f, item in zip(fills, items, strict=True)))


def _check_values(search: Search, best: Reading, readings: Sequence[Reading], settled: Settled) -> None:
    tokens = search.part.request.tokens
    spare = [at for at in search.part.clause.places if not best.used & bits(at)]
    narrowing = [tokens[at].text for at in spare if tokens[at].word in english.CONDITIONS]
    if best.action.operation.write and narrowing:
        raise questions.in_words(f'I cannot act on "{narrowing[0]}". Ask again, and name exactly what to change.')
    if needed := best.missing():
        raise form(search, best, f"I need {' and '.join(f'its {field_name(slot)}' for slot in needed[:6])}.", needed)
    if best.changes_nothing:
        raise form(search, best, "What should change?")
    if settled.reviewed or not best.action.operation.write:
        return
    if left := unplaced(search, best):
        raise form(search, best, f'I found no place for "{words_at(search, left)[0]}".')
    rivals = [reading for reading in readings if reading.action is best.action]
    if not settled.values and trust_in_values(search, rivals) < SURE_VALUES:
        unused = ", ".join(f'"{text}"' for text in words_at(search, best.leftover))
        raise form(search, best, f"I found no place for {unused}." if unused else "Are these values right?")


def unplaced(search: Search, reading: Reading) -> list[int]:
    """The leftover tokens that are plainly values, or that negate something."""
    request = search.part.request
    amounts = [span for span in request.spans if span.form in ("moment", "quantity", "number")]
    return [
        at
        for at in reading.leftover
        if not request.tokens[at].is_word
        or request.tokens[at].word in english.NEGATIONS
        or at in search.part.dictated
        or (request.tokens[at].text.istitle() and not request.means(at, request.vocabulary.known | {"me"}))
        or any(item.start == at for span in request.spans for item in span.items[1:] if reading.used & span.mask)
        or any(span.start <= at < span.end for span in amounts)
    ]


def form(search: Search, reading: Reading, problem: str, needed: Sequence[Slot] = ()) -> questions.QuestionError:
    action, left = reading.action, bits(*reading.leftover)
    slots = (slot for slot in action.slots if not slot.repeats)
    likely = [s for s in slots if any((o.used | o.explained) & left for o in search.options.of(action, s))]
    return questions.which_values(reading, problem, needed, likely, search.index.settings(action).secret_fields)


def words_at(search: Search, places: Sequence[int]) -> list[str]:
    """The request's own words for the tokens, with neighbours joined."""
    request = search.part.request
    runs: list[list[int]] = []
    for at in places:
        if runs and all(request.tokens[between].is_filler for between in range(runs[-1][-1] + 1, at)):
            runs[-1].append(at)
        else:
            runs.append([at])
    return [request.text[request.tokens[run[0]].start : request.tokens[run[-1]].end].strip('"') for run in runs]
