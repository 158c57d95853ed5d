"""An operation as the planner weighs it: its words, its verbs, its slots and what it supplies."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property

from sayso.config.apis import ApiConfig
from sayso.openapi.model import Operation
from sayso.openapi.search import examples_of, stem, stems, words
from sayso_planner.builtin import weights
from sayso_planner.builtin.english import EFFECTS, FILLER, listed, stemmed
from sayso_planner.builtin.paths import ID_WORDS, SELF_SEGMENTS, segments
from sayso_planner.builtin.resources import Resources, Supply
from sayso_planner.builtin.shapes import element_of, shape_of
from sayso_planner.builtin.slots import Slot, slots_of

_EFFECTS_OF_METHODS = {"POST": "create add", "PUT": "add update replace", "PATCH": "update", "DELETE": "delete"}
_UNTELLING = stemmed("current authenticated new single all list") | ID_WORDS
_PAGING_FIELDS = listed("next previous limit offset page cursors")
_PLAIN = stemmed("get list return")
# "The current user's orders" are not the current orders.
_THE_CALLER = re.compile(r"(?i)\bcurrent (?=(\w+ )?user)")
# A name that the product gives a place, as in "the 'Your Garden' page".
_TERM = re.compile(r"(?<= )'[A-Z][a-z]+(?: [A-Z][a-z]+)+'(?: [a-z]+)?")
_EXAMPLE_VALUE = re.compile(r"\"[^\"]*\"|\S*[\d/@]\S*|(?<=\s)[A-Z]\S*")


@dataclass(eq=False)
class Action:
    operation: Operation
    slots: list[Slot]
    supplies: list[Supply]
    # About the caller's own things.
    own: bool
    # A parameter that says which kind the call is about, with its value in this variant of the operation.
    selector: tuple[Slot, str] | None = None
    effects: frozenset[str] = frozenset()
    # Creates a thing with a name of its own.
    makes: bool = False
    # Verbs that ask for this operation in particular.
    verbs: frozenset[str] = frozenset()
    # How well the operation explains each word.
    words: dict[str, float] = field(default_factory=dict)
    # The words for what the operation returns or changes, rather than for where that is.
    subject: dict[str, float] = field(default_factory=dict)
    # Ways to say what the operation is about. A request should hold one.
    heads: list[tuple[str, ...]] = field(default_factory=list)
    # Other words of the path, with the cost of leaving each unsaid.
    qualifiers: list[tuple[tuple[str, ...], float]] = field(default_factory=list)
    # The slot that takes the text of a search, if the operation is one.
    search: Slot | None = None

    @property
    def key(self) -> str:
        variant = f" {self.selector[1]}" if self.selector else ""
        return f"{self.operation.api} {self.operation.method} {self.operation.path}{variant}"

    @cached_property
    def takes_a_thing(self) -> bool:
        return any(slot.required and slot.kinds for slot in self.slots)

    @cached_property
    def innermost(self) -> Slot | None:
        """The last parameter of the path: the thing that the call is about, or that holds what it is about."""
        return next((slot for slot in reversed(self.slots) if slot.in_path), None)

    @cached_property
    def is_check(self) -> bool:
        return not self.operation.reply and not self.verbs.isdisjoint(("check", "whether"))

    def partner_of(self, slot: Slot) -> Slot | None:
        """The second half of the pair that the slot begins."""
        paired = (other for other in self.slots if other.in_path and other.name == slot.partner and other.kinds)
        return next(paired, None) if slot.partner else None

    def in_pair(self, slot: Slot) -> bool:
        return bool(slot.partner) or (slot.in_path and any(other.partner == slot.name for other in self.slots))

    @cached_property
    def field_words(self) -> frozenset[str]:
        fields = [slot for slot in self.slots if not slot.in_path and self.operation.write]
        return frozenset(word for slot in fields for word in slot.words) | (
            self.choice_words if fields else frozenset()
        )

    @cached_property
    def choice_words(self) -> frozenset[str]:
        return frozenset(word for slot in self.slots for choice in slot.choices for word in stems(str(choice)))

    @cached_property
    def kinds(self) -> frozenset[str]:
        """Of the things that the operation is for."""
        return frozenset(kind for supply in self.supplies if not supply.nested for kind in supply.kinds)


def actions_of(operation: Operation, resources: Resources, hints: ApiConfig) -> Iterator[Action]:
    for action in _variants(operation, resources):
        _note_verbs(action, hints)
        _note_words(action, hints)
        _note_needs(action, hints)
        yield action


def content(text: str) -> list[str]:
    return [stem(word) for word in words(_THE_CALLER.sub("", text)) if word not in FILLER and len(word) > 1]


def first_sentence(text: str) -> str:
    return re.split(r"(?<=\w{2})\.\s|\n\n|\s\(", text.strip(), maxsplit=1)[0].strip().rstrip(".")


def title_of(operation: Operation) -> str:
    title = first_sentence(operation.summary or operation.description) or " ".join(words(operation.operation_id))
    return title[:1].upper() + title[1:]


def _variants(operation: Operation, resources: Resources) -> Iterator[Action]:
    """One for each kind, where a parameter chooses the kind that the call is about."""
    slots = slots_of(operation, resources.kinds)
    own = resources.is_own(operation)
    for slot in slots:
        named = [choice for choice in slot.choices if stem(str(choice)) in resources.kinds]
        if slot.required and slot.location != "body" and len(named) * 2 >= len(slot.choices) > 0:
            for choice in named:
                kind = stem(choice)
                rest = [_narrowed(other, kind) for other in slots if other is not slot]
                yield Action(operation, rest, resources.supplies(operation, kind), own, (slot, choice))
            return
    yield Action(operation, slots, resources.supplies(operation), own)


def _narrowed(slot: Slot, kind: str) -> Slot:
    return replace(slot, kinds=(kind,)) if slot.opaque and not slot.in_path and len(slot.words) == 1 else slot


def _note_verbs(action: Action, hints: ApiConfig) -> None:
    operation = action.operation
    lead = re.match(r"(\w+)(?:(?: or |/)(\w+))?", title_of(operation).lower())
    verbs = {stem(verb) for verb in (lead.groups() if lead else ()) if verb}
    effects = listed(_EFFECTS_OF_METHODS.get(operation.method, "")) if operation.write else listed("read")
    stated = frozenset(effect for verb in verbs for effect in EFFECTS.get(verb, ()))
    if operation.write and operation.method != "DELETE":
        if verbs == {stem("replace")}:
            effects = listed("replace")
        elif stated and verbs <= stemmed(
            "create add save update edit change set delete remove modify get search find list"
        ):
            effects = stated - {"read"}
        last = segments(operation.path)[-1:]
        # The noun of a path can be its verb, as in "comment on it", but not where a new thing needs a name.
        action.makes = "create" in effects and any(
            slot.is_name and (slot.required or stem("create") in verbs) for slot in action.slots
        )
        action.makes &= not verbs.isdisjoint(EFFECTS)
        if (
            not action.makes
            and last
            and (not last[0].parameter or (operation.method == "PUT" and "update" not in stated))
        ):
            verbs.update(_head_words(operation)[-1:])
    verbs.update(
        word for example in examples_of(operation, hints) for word in stems(example)[:1] if word not in EFFECTS
    )
    action.effects, action.verbs = effects, frozenset(verbs)
    texts = [slot for slot in action.slots if slot.is_search_text]
    says_search = "search" in stems(f"{operation.path} {title_of(operation)}")
    named = [slot for slot in action.slots if slot.is_name and (says_search or slot.required)]
    if not operation.write:
        action.search = next((slot for slot in (*texts, *named) if slot.required or says_search), None)


def _head_words(operation: Operation) -> tuple[str, ...]:
    return next((segment.words for segment in reversed(segments(operation.path)) if segment.words), ())


def _note_words(action: Action, hints: ApiConfig) -> None:
    operation = action.operation
    in_path = [word for segment in segments(operation.path) for word in segment.words if word not in SELF_SEGMENTS]
    selected = [stem(action.selector[1])] if action.selector else []
    examples = [word for example in examples_of(operation, hints) for word in _example_words(example)]
    places = {kind for slot in action.slots if slot.in_path and not slot.target for kind in slot.kinds}
    tiers: list[tuple[Iterable[str], float]] = [
        ([*_head_words(operation), *selected, *examples], weights.IN_PATH),
        (set(content(title_of(operation))) - places - _PLAIN, weights.IN_SUMMARY),
        (content(" ".join(_TERM.findall(first_sentence(operation.description[:300])))), weights.IN_SUMMARY),
        (set(content(first_sentence(operation.description[:300]))) - places - _PLAIN, weights.IN_DESCRIPTION),
    ]
    if not operation.write:
        nested = {kind for supply in action.supplies if supply.nested for kind in supply.kinds}
        shape = shape_of(operation.reply)
        own_fields = (
            set(content(" ".join(shape.fields.keys() - _PAGING_FIELDS))) if element_of(shape) is shape else set()
        )
        item_fields = {name for supply in action.supplies if not supply.nested for name in supply.fields}
        tiers += [
            (action.kinds, weights.IN_PATH),
            (own_fields - nested - places, weights.IN_REPLY),
            ({*content(" ".join(item_fields)), *nested} - places, weights.IN_ITEMS),
        ]
    action.subject = _strongest(tiers)
    targets = [kind for slot in action.slots if slot.target for kind in slot.kinds]
    tiers += [([*in_path, *places, *targets], weights.IN_PATH), (stems(operation.api), weights.IN_DESCRIPTION)]
    tiers.append((content(" ".join(operation.tags)), weights.IN_DESCRIPTION))
    action.words = _strongest(tiers)
    for other in {stem(str(choice)) for choice in (action.selector[0].choices if action.selector else ())} - {
        *selected,
        *in_path,
    }:
        action.words.pop(other, None)
        action.subject.pop(other, None)


def _strongest(tiers: list[tuple[Iterable[str], float]]) -> dict[str, float]:
    return {word: weight for group, weight in sorted(tiers, key=lambda tier: tier[1]) for word in group}


def _example_words(example: str) -> list[str]:
    return [word for word in content(_EXAMPLE_VALUE.sub(" ", example)) if word not in SELF_SEGMENTS]


def _note_needs(action: Action, hints: ApiConfig) -> None:
    operation = action.operation
    parts = segments(operation.path)
    picks = {slot.name for slot in action.slots if slot.kinds}
    literal = [place for place, segment in enumerate(parts) if set(segment.words) - {"search"}]
    for place in literal:
        segment = parts[place]
        said = tuple(word for word in segment.words if word != "search")
        indexed = place + 1 < len(parts) and parts[place + 1].parameter in picks
        if not said or (action.own and (set(said) <= SELF_SEGMENTS or said == ("user",))):
            continue
        if place == literal[-1] and not (indexed and _is_plain(action, said)):
            action.heads.append(said)
        else:
            action.qualifiers.append((said, weights.UNSAID_NOUN if indexed else weights.UNSAID_QUALIFIER))
    if action.heads:
        around = {word for said, _ in action.qualifiers for word in said} | {"user"}
        around.update(kind for slot in action.slots if slot.in_path for kind in slot.kinds)
        titled = [word for word in content(title_of(operation)) if word not in EFFECTS and word not in _UNTELLING]
        others = [[word for word in titled if not any(word.startswith(noun) for noun in around)]]
        if not operation.write and parts[-1].words and any(segment.parameter for segment in parts):
            lists = [name for name, schema in shape_of(operation.reply).fields.items() if schema.get("type") == "array"]
            others += [content(name) for name in lists if not around.issuperset(content(name))]
        others += [_example_words(example) for example in examples_of(operation, hints)]
        action.heads += [tuple(other) for other in others if other]


def _is_plain(action: Action, said: tuple[str, ...]) -> bool:
    """Whether the path ends in a record of the collection itself, unlike `/favourites/{item}`."""
    last = next((slot for slot in action.slots if slot.target), None)
    return last is None or (last.kinds[:1] == said[-1:] and len(said) == 1)
