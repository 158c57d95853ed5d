"""Fills an operation's slots, working backwards through the lookups that can supply what the request leaves out."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import chain

from sayso.steps import Source
from sayso_planner.builtin import weights
from sayso_planner.builtin.actions import Action
from sayso_planner.builtin.binding import Scene, as_field, as_thing, chosen, converted, doubt_of, flagged
from sayso_planner.builtin.context import carried
from sayso_planner.builtin.english import SELF
from sayso_planner.builtin.fitting import explained_by, unsaid
from sayso_planner.builtin.index import Index
from sayso_planner.builtin.matching import names_of
from sayso_planner.builtin.mentions import Mention
from sayso_planner.builtin.paths import head_noun, outline
from sayso_planner.builtin.picks import cues_of, hints_in, pick_for, suits, unknown_things
from sayso_planner.builtin.readings import Fill, Found, Given, Made, Node, Option, Pick, Support
from sayso_planner.builtin.resources import Supply
from sayso_planner.builtin.slots import Slot

_DOCUMENTED = Source(kind="document", note="the document's default")
_ME = frozenset({"me", "myself"})


class Chainer:
    """Finds the best ways to make one call for one clause. What it learns of a lookup serves every candidate."""

    def __init__(self, index: Index, scene: Scene, earlier: list[Node], borrowed: list[Mention]) -> None:
        self._index = index
        self._scene = scene
        self._earlier = earlier
        self._borrowed = borrowed
        self._lookups: dict[tuple[Action, frozenset[str], int], list[Option]] = {}

    def goal(self, action: Action, base: Support) -> list[Option]:
        slots = [slot for slot in action.slots if slot.required]
        beam = self._best(self._combine(action, slots, Option({}, base), 0), 2 * weights.BEAM)
        optional = [
            option
            for slot in action.slots
            if not slot.required and not slot.is_switch
            for option in self._optional(action, slot)
        ]
        return self._best(self._with_switches(action, self._with_best(option, optional)) for option in beam)

    def _combine(self, action: Action, slots: list[Slot], start: Option, depth: int) -> list[Option]:
        beam = [start]
        for slot in slots:
            if all(slot in state.fills for state in beam):
                continue
            options = self._required(action, slot, depth, start.support)
            grown = [[state] if slot in state.fills else _joined(state, options) for state in beam]
            # A long chain explains more by itself, so the short ones are kept apart: the caller may explain the same.
            by_length: dict[tuple[int, int], list[Option]] = {}
            for option in chain.from_iterable(grown):
                by_length.setdefault(Node(action, option.fills).size, []).append(option)
            width = weights.LOOKUP_BEAM if depth else weights.BEAM
            beam = [option for group in by_length.values() for option in self._best(group, width)]
        return beam

    def _best(self, options: Iterable[Option], count: int = weights.BEAM, base: Support | None = None) -> list[Option]:
        """With `base`, by what each adds to it."""
        return sorted(
            options, key=lambda option: -self._scene.score(base + option.support if base else option.support)
        )[:count]

    def _with_best(self, state: Option, options: list[Option]) -> Option:
        """Adds optional values for as long as each explains more than it costs."""
        while (best := self._best([state, *_joined(state, options)], 1)[0]) is not state:
            state = best
        return state

    def _with_switches(self, action: Action, state: Option) -> Option:
        """Flags and choices come last, from words that nothing else explains."""
        while True:
            support = state.support
            free = [p for p in self._scene.places if p not in support.taken and support.credit.get(p, 0) < 0.8]
            if action.operation.write and not any(not slot.in_path for slot in state.fills):
                free = (
                    [place for place in self._scene.places if place not in support.taken]
                    if "update" in action.effects
                    else free
                )
            options = [
                option
                for slot in action.slots
                if free and slot not in state.fills and slot.is_switch
                for option in [*(chosen if slot.choices else flagged)(self._scene, slot, free)][:1]
            ]
            best = self._best([state, *_joined(state, options)], 1)[0]
            if best is state:
                return state
            state = best

    def _required(self, action: Action, slot: Slot, depth: int, base: Support) -> list[Option]:
        scene = self._scene
        options = [*(chosen if slot.choices else flagged)(scene, slot, scene.places)][:1] if slot.is_switch else []
        for mention in scene.mentions:
            options += self._mentioned(action, slot, mention, depth, needs_cue=False)
        chained: list[Option] = []
        if slot.kinds and (plain := [option for option in options if _is_spelt_out(option)]):
            options = plain
        else:
            for mention in self._borrowed if slot.kinds else ():
                options += self._mentioned(action, slot, mention, depth, needs_cue=True, borrowed=True)
            options += [*self._myself(action, slot), *carried(scene, action, slot, self._earlier)]
            in_pair = slot.partner or any(other.partner == slot.name for other in action.slots)
            if slot.kinds and depth < weights.CHAIN and (slot.opaque or not (depth or in_pair)):
                chained += self._chained(action, slot, depth)
        fallback = self._default(action, slot)
        last = Option({slot: fallback}, Support(bonus=0 if fallback else -weights.MISSING_VALUE))
        return [*self._best(options, 4 * weights.BEAM, base), *self._best(chained, 2 * weights.BEAM, base), last]

    def _optional(self, action: Action, slot: Slot) -> Iterator[Option]:
        # A write that says nothing else may well be about a thing that it takes by an id.
        if slot.opaque and action.operation.method == "POST" and head_noun(action.operation.path) in slot.kinds:
            return
        takes_things = action.operation.write and slot.opaque and not any(other.required for other in action.slots)
        for mention in self._scene.mentions:
            yield from self._mentioned(action, slot, mention, 0, needs_cue=not takes_things)
        if self._scene.said(slot.words):
            yield from self._myself(action, slot)
        if takes_things and slot.kinds:
            yield from self._chained(action, slot, 0)
        if slot.opaque and action.operation.write:
            kept = carried(self._scene, action, slot, self._earlier)
            yield from (option for option in kept if takes_things or isinstance(option.fills[slot], Made))

    def _default(self, action: Action, slot: Slot) -> Fill:
        if (value := self._index.hints[action.operation.api].defaults.get(slot.name)) is not None:
            return Given((value,), Source(kind="defaults", note=f"the operator's default for {slot.name}"))
        if isinstance(slot.shape.default, str | int | float) and not slot.opaque:
            return Given((slot.shape.default,), _DOCUMENTED)
        # Nothing is chosen for the user where a write has a choice.
        if len(slot.shape.choices) == 1 or (slot.shape.choices and not action.operation.write):
            return Given(slot.shape.choices[:1], Source(kind="document", note="the first of the document's choices"))
        return None

    def _mentioned(
        self, action: Action, slot: Slot, mention: Mention, depth: int, needs_cue: bool, borrowed: bool = False
    ) -> Iterator[Option]:
        scene = self._scene
        partner = next((other for other in action.slots if other.in_path and other.name == slot.partner), None)
        if partner and mention.is_pair and not partner.shape.choices and not slot.shape.choices:
            yield from self._paired(slot, partner, mention, borrowed)
            return
        if slot.in_path or (slot.required and slot.kinds):
            support, cued = as_thing(scene, slot, slot.kinds or slot.words, mention)
            cued = (cued or (borrowed and scene.refers_back and support.bonus > -weights.BESIDE_ANOTHER_NOUN)) and (
                not borrowed or not slot.target or scene.refers_back
            )
            if (
                mention.is_pair
                and not cued
                or (" " in mention.values[0] and mention.form == "word" and not slot.opaque)
            ):
                support += Support(bonus=-weights.ODD_FORM)
        else:
            support, cued = as_field(scene, action, slot, mention)
        if needs_cue and not cued:
            return
        if not cued:
            support += Support(bonus=-doubt_of(scene, action, slot, mention))
        if (values := converted(slot, mention)) is not None:
            fitting = slot.opaque and mention.form == "number" and not mention.cost
            bonus = weights.FITTING_PLACE * fitting - weights.BESIDE_ANOTHER_NOUN * (mention.ordinal and not cued)
            yield Option({slot: Given(values, mention=mention)}, support + Support(bonus=bonus))
        elif slot.opaque and slot.kinds and mention.form not in ("number", "date") and depth <= weights.CHAIN:
            yield from self._named(action, slot, mention, support, depth)

    def _paired(self, first: Slot, second: Slot, mention: Mention, borrowed: bool) -> Iterator[Option]:
        if borrowed and second.target and not self._scene.refers_back:
            return
        support, _ = as_thing(self._scene, second, second.kinds, mention)
        fills: dict[Slot, Fill] = {}
        for place, slot in enumerate((first, second)):
            half = replace(mention, values=tuple(value.split("/")[place] for value in mention.values))
            if (values := converted(slot, half)) is None:
                return
            fills[slot] = Given(values, mention=mention)
        yield Option(fills, support + Support(bonus=weights.FITTING_FORM))

    def _myself(self, action: Action, slot: Slot) -> Iterator[Option]:
        myself = self._index.selves.get(action.operation.api)
        if not myself or not slot.is_person or slot.shape.type == "boolean":
            return
        scene = self._scene
        aimed = not slot.in_path or slot.target
        said = [place for place in scene.places if scene.tokens[place].word in (_ME if aimed else SELF)]
        if said or not aimed:
            found = Found(Node(myself), Supply(frozenset(slot.kinds), ((),), frozenset()))
            credit = dict.fromkeys([*said, *(scene.said(slot.words) if aimed else ())], 1.0)
            cost = weights.LOOKUP + (0 if said else weights.ASSUMED_SELF)
            yield Option({slot: found}, Support(credit=credit, bonus=weights.FITTING_FORM * aimed - cost))

    def _named(self, action: Action, slot: Slot, mention: Mention, given: Support, depth: int) -> Iterator[Option]:
        """Finds the id of a thing by its name, in a search or in a list."""
        scene = self._scene
        for supplier, supply in self._suppliers(action, slot):
            if not _finds_by_name(supplier, supply):
                continue
            typed, cued = as_thing(scene, slot, tuple(supply.kinds), mention)
            support = typed if not slot.in_path and (slot.required or cued) else given
            fit = suits(scene, supply, mention) - self._distance(action, slot, supplier) - weights.NAME_LOOKUP
            fit -= weights.KNOWN_AS_VALUE / 2 * (supplier.search is not None and mention.cost >= weights.KNOWN_AS_VALUE)
            mine = any(
                token.word == "my" for token in scene.tokens[max(mention.span.start - 2, 0) : mention.span.start]
            )
            fit += weights.FITTING_PREPOSITION * (supplier.own and mine)
            # A list inside another thing is searched only if the request names that thing.
            for option in self._lookup(action, slot, supplier, weights.CHAIN if depth else weights.CHAIN - 1):
                if support.taken.isdisjoint(option.support.taken):
                    total = support + option.support
                    total += Support(bonus=fit - unsaid(scene, supplier, total, supply.kinds))
                    found = Found(
                        Node(supplier, option.fills), supply, Pick(mention.values), mention, mention.span.start
                    )
                    yield Option({slot: found}, total)
                    hints, hinted = hints_in(scene, mention, total.taken)
                    if hints:
                        yield Option({slot: replace(found, pick=Pick(mention.values, hints=hints))}, total + hinted)

    def _distance(self, action: Action, slot: Slot, supplier: Action) -> float:
        """The cost of looking for a name anywhere but where the call itself would find the thing."""
        scope = [other for other in action.slots if other.in_path and other is not slot]
        scope = scope[: action.slots.index(slot)] if slot.in_path else scope
        inside = {other.identity for other in supplier.slots if other.in_path}
        if scope and not inside and self._has_scoped_supplier(action, slot, {other.identity for other in scope}):
            return 2 * weights.UNSCOPED_LIST + weights.FOREIGN_LIST
        if supplier.own and action.operation.write and slot.in_path:
            return -weights.UNSAID_SELF - weights.FOREIGN_LIST
        if not inside:
            return 0 if supplier.search else weights.UNSCOPED_LIST
        if scope and not inside <= {other.identity for other in scope} and (slot.in_path or len(scope) > 1):
            return weights.OTHER_PLACE
        home = outline(supplier.operation.path)
        at_home = slot.in_path and outline(action.operation.path)[: len(home) + 1] == (*home, "{}")
        return 0 if at_home else weights.FOREIGN_LIST + len(home) / 100 + bool(supplier.search) / 20

    def _has_scoped_supplier(self, action: Action, slot: Slot, scope: set[str]) -> bool:
        for supplier, supply in self._suppliers(action, slot):
            inside = {other.identity for other in supplier.slots if other.in_path}
            if inside and inside <= scope and not supply.nested and supplier.operation.path != action.operation.path:
                return True
        return False

    def _chained(self, action: Action, slot: Slot, depth: int) -> Iterator[Option]:
        """Takes a thing from a list or a record that the request describes, such as "the newest"."""
        scene = self._scene
        for supplier, supply in self._suppliers(action, slot):
            anchors = [place for place in scene.said(supply.kinds) if place != scene.clause.verb] or unknown_things(
                scene
            )
            about = [place for place in scene.said(tuple(supplier.subject)) if place != scene.clause.verb]
            takes_a_thing = any(other.required and other.kinds for other in supplier.slots)
            # "Add the box" may mean the things in it.
            whole = action.operation.write and not slot.in_path and head_noun(supplier.operation.path) in supply.kinds
            described = anchors or (
                not supply.nested
                and (
                    whole
                    if takes_a_thing
                    else about
                    and not (
                        slot.in_path
                        and action.operation.write
                        and not scene.said(supplier.heads[0] if supplier.heads else ())
                    )
                )
            )
            if supplier.search or not described or supplier is self._index.selves.get(supplier.operation.api):
                continue
            if not takes_a_thing and unsaid(scene, supplier, Support()) > weights.UNSAID_HEAD * 0.9:
                continue
            for option in self._lookup(action, slot, supplier, depth):
                cues = {
                    place for _, mention in Node(supplier, option.fills).mentions() for place in cues_of(scene, mention)
                }
                free = [place for place in anchors or about if place not in option.support.taken | cues]
                if not free and not (whole and cues):
                    continue
                credit = {
                    place: scene.means(place, supply.kinds) if scene.tokens[place].senses else 1 for place in free
                }
                total = option.support + Support(credit=credit)
                pick, picked = pick_for(scene, free, total, indefinite=not slot.in_path)
                cost = (
                    weights.LOOKUP
                    + unsaid(scene, supplier, total)
                    + max(self._distance(action, slot, supplier) - weights.UNSCOPED_LIST, 0)
                )
                cost += weights.INNER_LIST * supply.nested - weights.FITTING_PREPOSITION * (
                    supplier.operation.path == action.operation.path
                )
                cost += weights.INCIDENTAL * (supply.nested and all(scene.tokens[place].role for place in free))
                if slot.opaque or pick != Pick():
                    pick = pick if free else Pick(every=True)
                    yield Option(
                        {slot: Found(Node(supplier, option.fills), supply, pick, place=min(free, default=0))},
                        total + picked + Support(bonus=-cost),
                    )

    def _suppliers(self, action: Action, slot: Slot) -> Iterator[tuple[Action, Supply]]:
        operation = action.operation
        for supplier, supply in self._index.suppliers(operation.api, slot):
            # What is to be added to a list cannot be found in that list.
            same = outline(supplier.operation.path) in (
                outline(operation.path),
                outline(operation.path)[:-1] if operation.method == "PUT" and not operation.body else (),
            )
            circular = (
                any(other.in_path and other.identity == slot.identity for other in supplier.slots)
                and action.operation.write
                and slot.in_path
            )
            if supplier is not action and not circular and not (same and operation.method != "DELETE"):
                yield supplier, supply

    def _lookup(self, action: Action, slot: Slot, supplier: Action, depth: int) -> list[Option]:
        """Ways to fill a lookup's own slots. Those that the call shares with it are the call's."""
        known = {other.identity for other in action.slots[: action.slots.index(slot)] if other.in_path}
        inherited = frozenset(other.identity for other in supplier.slots if other.in_path and other.identity in known)
        key = supplier, inherited, depth
        if key not in self._lookups:
            slots = [other for other in supplier.slots if other.required and other is not supplier.search]
            fills: dict[Slot, Fill] = {other: "inherited" for other in slots if other.identity in inherited}
            start = Option(fills, explained_by(self._scene, supplier))
            options = self._combine(supplier, slots, start, depth + 1)
            self._lookups[key] = [option for option in options if None not in option.fills.values()]
        return self._lookups[key]


def _is_spelt_out(option: Option) -> bool:
    """Whether the request gives the value so plainly that no lookup is worth weighing."""
    plain = all(isinstance(fill, Given) and fill.mention and not fill.mention.cost for fill in option.fills.values())
    return plain and option.support.bonus >= weights.FITTING_FORM


def _finds_by_name(supplier: Action, supply: Supply) -> bool:
    """A search, or the plain list of a kind. "The newest" may well lack the thing."""
    plain = supply.many and (
        head_noun(supplier.operation.path) in supply.kinds or (supplier.own and supplier.selector is not None)
    )
    named = not supply.fields or bool(names_of(dict.fromkeys(supply.fields - {"content"}, "a name")))
    return named and not supply.nested and (plain or supplier.search is not None)


def _joined(state: Option, options: list[Option]) -> list[Option]:
    return [
        Option(state.fills | option.fills, state.support + option.support)
        for option in options
        if state.support.taken.isdisjoint(option.support.taken) and state.fills.keys().isdisjoint(option.fills)
    ]
