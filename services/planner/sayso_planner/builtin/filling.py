"""A beam search for the best ways to fill an operation's slots."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

from sayso.model.steps import Source
from sayso_planner.builtin import weights
from sayso_planner.builtin.actions import Action
from sayso_planner.builtin.binding import as_field, as_thing, doubt_of, is_misshapen
from sayso_planner.builtin.chaining import Chainer
from sayso_planner.builtin.context import carried
from sayso_planner.builtin.index import Index
from sayso_planner.builtin.mentions import Mention
from sayso_planner.builtin.paths import head_noun
from sayso_planner.builtin.readings import Fill, Given, Made, Node, Option, Support
from sayso_planner.builtin.scene import Scene
from sayso_planner.builtin.slots import Slot
from sayso_planner.builtin.suppliers import Supplier
from sayso_planner.builtin.values import converted, switched


class Filler:
    """Serves one clause, so that what it learns of a lookup holds for every candidate operation."""

    def __init__(self, index: Index, scene: Scene, earlier: list[Node], borrowed: list[Mention]) -> None:
        """`earlier` are the calls of the clauses before, and `borrowed` the mentions of all the others."""
        self._index = index
        self._scene = scene
        self._earlier = earlier
        self._borrowed = borrowed
        # No lookup can find a thing that the same plan has yet to create.
        self._new_names = {
            place
            for node in earlier
            if node.action.makes
            for slot, name in node.mentions()
            if slot.is_name
            for place in name.span
        }
        self._chainer = Chainer(index, scene, self._lookup)
        self._lookups: dict[tuple[Action, frozenset[str], int], list[Option]] = {}

    def goal(self, action: Action, base: Support) -> list[Option]:
        slots = [slot for slot in action.slots if slot.required]
        beam = self._best(self._combine(action, slots, Option({}, base), 0), 2 * weights.BEAM)
        others = [slot for slot in action.slots if not slot.required and not slot.is_switch]
        optional = [option for slot in others for option in self._optional(action, slot)]
        return [self._with_switches(action, self._with_best(option, optional)) for option in beam]

    def _lookup(self, supplier: Supplier, depth: int) -> list[Option]:
        action = supplier.action
        key = action, supplier.inherited, depth
        if key not in self._lookups:
            slots = [slot for slot in action.slots if slot.required and slot is not action.search]
            fills: dict[Slot, Fill] = {slot: "inherited" for slot in slots if slot.identity in supplier.inherited}
            options = self._combine(action, slots, Option(fills, Support()), depth + 1)
            self._lookups[key] = [option for option in options if None not in option.fills.values()]
        return self._lookups[key]

    def _combine(self, action: Action, slots: list[Slot], start: Option, depth: int) -> list[Option]:
        beam = [start]
        for slot in slots:
            if all(slot in state.fills for state in beam):
                continue
            options = self._required(action, slot, depth, start.support)
            # Large readings explain more for now, so small ones are kept apart: what comes later may explain the same.
            by_size: dict[object, list[Option]] = {}
            for state in beam:
                for option in [state] if slot in state.fills else _joined(state, options):
                    by_size.setdefault((Node(action, option.fills).size, option.support.claimed), []).append(option)
            width = weights.LOOKUP_BEAM if depth else weights.BEAM
            beam = [option for group in by_size.values() for option in self._best(group, width)]
        return beam

    def _best(self, options: Iterable[Option], count: int, base: Support | None = None) -> list[Option]:
        """With `base`, by what each adds to it."""
        ranked = list(options)
        if len(ranked) > count:
            ranked.sort(key=lambda option: -self._scene.score(base + option.support if base else option.support))
        return ranked[:count]

    def _with_best(self, state: Option, options: list[Option]) -> Option:
        """Adds optional values for as long as each explains more than it costs."""
        while (best := self._best([state, *_joined(state, options)], 1)[0]) is not state:
            state = best
        return state

    def _with_switches(self, action: Action, state: Option) -> Option:
        """Flags and choices come last, from words that nothing else explains."""
        support = state.support
        # An update that sets nothing yet may also use the words that name it.
        idle = "update" in action.effects and all(slot.in_path for slot in state.fills)
        free = [p for p in self._scene.places if p not in support.taken]
        free = [p for p in free if idle or support.credit.get(p, 0) < weights.SPENT]
        slots = [slot for slot in action.slots if free and slot.is_switch and slot not in state.fills]
        options = [option for slot in slots if (option := switched(self._scene, slot, free))]
        best = self._best([state, *_joined(state, options)], 1)[0]
        return state if best is state else self._with_switches(action, best)

    def _required(self, action: Action, slot: Slot, depth: int, base: Support) -> list[Option]:
        scene = self._scene
        options = [option] if slot.is_switch and (option := switched(scene, slot, scene.places)) else []
        chained: list[Option] = []
        plain = [mention for mention in scene.mentions if slot.kinds and not mention.cost]
        literal = (option for mention in plain for option in self._mentioned(action, slot, mention, None))
        # A value that the request gives this plainly leaves no lookup worth weighing.
        if spelt_out := [option for option in literal if option.support.bonus >= weights.FITTING_FORM]:
            options += spelt_out
        else:
            borrows = bool(slot.kinds) and (action.in_pair(slot) or not scene.is_self_contained)
            for mention in (*scene.mentions, *(self._borrowed if borrows else ())):
                elsewhere = mention.span.start not in scene.clause.span
                unborn = elsewhere and not self._new_names.isdisjoint(mention.span)
                options += self._mentioned(action, slot, mention, None if unborn else depth, elsewhere)
            options += [*self._chainer.myself(action, slot), *carried(scene, action, slot, self._earlier, depth)]
            if slot.kinds and depth < weights.CHAIN and (slot.opaque or not (depth or action.in_pair(slot))):
                chained += self._chainer.described(action, slot, depth)
        default = self._default(action, slot)
        last = [Option({slot: default}, Support(bonus=0 if default else -weights.MISSING_VALUE))]
        if (partner := action.partner_of(slot)) and not default:
            last.append(Option({slot: None, partner: None}, Support(bonus=-weights.MISSING_VALUE)))
        return [*self._best(options, 4 * weights.BEAM, base), *chained, *last]

    def _optional(self, action: Action, slot: Slot) -> Iterator[Option]:
        operation = action.operation
        if slot.opaque and operation.method == "POST" and head_noun(operation.path) in slot.kinds:
            return
        # A write that needs nothing may well be about a thing that it takes by an id.
        takes_things = operation.write and slot.opaque and not any(other.required for other in action.slots)
        for mention in self._scene.mentions:
            yield from self._mentioned(
                action, slot, mention, 0, needs_cue=not takes_things or mention.preposition == "on"
            )
        if self._scene.said(slot.words):
            yield from self._chainer.myself(action, slot)
        if takes_things and slot.kinds:
            yield from self._chainer.described(action, slot, 0)
        if slot.opaque and operation.write:
            kept = carried(self._scene, action, slot, self._earlier, 0)
            yield from (option for option in kept if takes_things or isinstance(option.fills[slot], Made))

    def _default(self, action: Action, slot: Slot) -> Fill:
        if slot.target and action.operation.method == "DELETE":
            return None
        if (value := self._index.hints[action.operation.api].defaults.get(slot.name)) is not None:
            return Given((value,), Source(kind="defaults", note=f"the operator's default for {slot.name}"))
        if isinstance(slot.shape.default, str | int | float) and not slot.opaque:
            return Given((slot.shape.default,), Source(kind="document", note="the document's default"))
        # Nothing is chosen for the user where a write has a choice.
        if len(slot.shape.choices) == 1 or (slot.shape.choices and not action.operation.write):
            return Given(slot.shape.choices[:1], Source(kind="document", note="the first of the document's choices"))
        return None

    def _mentioned(
        self, action: Action, slot: Slot, mention: Mention, depth: int | None, needs_cue: bool = False
    ) -> Iterator[Option]:
        """The mention as the slot's value or, given a `depth`, as a name to look up."""
        scene = self._scene
        partner = action.partner_of(slot)
        aimed = (partner or slot).target if mention.is_pair else slot.target
        # What is changed must be named or pointed at in its own clause.
        if aimed and mention.span.start not in scene.clause.span and not scene.refers_back:
            return
        if partner and mention.is_pair:
            yield from self._paired(slot, partner, mention, any(o.partner == slot.name for o in action.slots))
            return
        if slot.in_path or (slot.required and slot.kinds):
            support, cued = as_thing(scene, slot, slot.kinds or slot.words, mention)
        else:
            support, cued = as_field(scene, action, slot, mention)
        if not cued:
            if is_misshapen(slot, mention):
                return
            pointed_at = needs_cue and slot.required and scene.refers_back
            if needs_cue and not (pointed_at and support.bonus > -weights.BESIDE_ANOTHER_NOUN):
                return
            support += Support(bonus=-doubt_of(scene, action, slot, mention))
        if (values := converted(slot, mention)) is not None:
            fitting = slot.opaque and mention.form == "number" and not mention.cost
            yield Option(
                {slot: Given(values, mention=mention)}, support + Support(bonus=weights.FITTING_PLACE * fitting)
            )
        elif depth is not None and depth <= weights.CHAIN and slot.opaque and mention.form not in ("number", "date"):
            yield from self._chainer.named(action, slot, mention, support, depth)

    def _paired(self, first: Slot, second: Slot, mention: Mention, inside: bool) -> Iterator[Option]:
        """`inside` says that the two are only the end of a longer run of parameters."""
        fills: dict[Slot, Fill] = {}
        for place, slot in enumerate((first, second)):
            half = replace(mention, values=tuple(value.split("/")[place] for value in mention.values))
            if (values := converted(slot, half)) is None:
                return
            fills[slot] = Given(values, mention=mention)
        support, _ = as_thing(self._scene, second, second.kinds, mention)
        if self._scene.pins.get(mention.values[0]) == first.name:
            support += Support(bonus=weights.PINNED)
        yield Option(fills, support + Support(bonus=weights.FITTING_FORM - weights.ODD_FORM * inside))


def _joined(state: Option, options: list[Option]) -> list[Option]:
    return [
        Option(state.fills | option.fills, state.support + option.support)
        for option in options
        if state.support.suits(option.support) and state.fills.keys().isdisjoint(option.fills)
    ]
