"""Works backwards from a slot, through the lookups that can supply what the request does not spell out."""

from collections.abc import Callable, Iterator
from dataclasses import replace

from sayso_planner.builtin import weights
from sayso_planner.builtin.actions import Action
from sayso_planner.builtin.binding import as_thing
from sayso_planner.builtin.english import SELF
from sayso_planner.builtin.fitting import unsaid
from sayso_planner.builtin.index import Index
from sayso_planner.builtin.mentions import Mention
from sayso_planner.builtin.paths import head_noun
from sayso_planner.builtin.picks import cues_of, hints_in, pick_for, suits, unknown_things
from sayso_planner.builtin.readings import Found, Node, Option, Pick, Support
from sayso_planner.builtin.resources import Supply
from sayso_planner.builtin.scene import Scene
from sayso_planner.builtin.slots import Slot
from sayso_planner.builtin.suppliers import Supplier
from sayso_planner.builtin.values import switched

_ME = frozenset({"me", "myself"})


class Chainer:
    def __init__(self, index: Index, scene: Scene, fill: Callable[[Supplier, int], list[Option]]) -> None:
        """`fill` gives the ways to fill a lookup's own slots, at a depth."""
        self._index = index
        self._scene = scene
        self._fill = fill

    def myself(self, action: Action, slot: Slot) -> Iterator[Option]:
        """The caller: as the "me" of "give it to me", or as the owner that a path needs."""
        lookup, scene = self._index.selves.get(action.operation.api), self._scene
        if not lookup or not slot.is_person or slot.is_switch:
            return
        aimed = not slot.in_path or slot.target
        # The "me" of "show it to me" is only the audience.
        if aimed and not action.operation.write and not scene.said(slot.words):
            return
        said = [place for place in scene.places if scene.tokens[place].word in (_ME if aimed else SELF)]
        if said or not aimed:
            found = Found(Node(lookup), Supply(frozenset(slot.kinds), ((),), frozenset()), place=len(scene.tokens))
            credit = dict.fromkeys([*said, *(scene.said(slot.words) if aimed else ())], 1.0)
            cost = weights.LOOKUP + (0 if said else weights.ASSUMED_SELF)
            yield Option({slot: found}, Support(credit=credit, bonus=weights.FITTING_FORM * aimed - cost))

    def named(self, action: Action, slot: Slot, mention: Mention, given: Support, depth: int) -> Iterator[Option]:
        """Finds the id of a thing by its name. `given` is the mention's support as the slot's own value."""
        scene, start = self._scene, mention.span.start
        if mention.named and any(token.word == "new" for token in scene.tokens[max(start - 3, 0) : start]):
            return
        mine = any(token.word == "my" for token in scene.tokens[max(start - 2, 0) : start])
        for supplier in self._index.suppliers(action, slot):
            lookup, supply = supplier.action, supplier.supply
            if not supplier.finds_by_name:
                continue
            typed, cued = (given, False) if slot.in_path else as_thing(scene, slot, tuple(supply.kinds), mention)
            support = typed if slot.required or cued else given
            fit = suits(scene, supply, mention) + weights.FITTING_PREPOSITION * (lookup.own and mine)
            fit -= supplier.distance + weights.NAME_LOOKUP
            fit -= weights.KNOWN_AS_SEARCH * (lookup.search is not None and mention.cost >= weights.KNOWN_AS_VALUE)
            fit -= weights.KNOWN_AS_VALUE * (mention.form == "word" and scene.means(start, lookup.choice_words) == 1)
            # A list inside another thing is searched only if the request all but names that thing.
            for option in self._fill(supplier, weights.CHAIN if depth else weights.CHAIN - 1):
                if support.taken.isdisjoint(option.support.taken):
                    total = support + option.support
                    total += Support(bonus=fit - unsaid(scene, lookup, total, supply.kinds))
                    found = Found(Node(lookup, option.fills), supply, Pick(mention.values), mention, start)
                    yield Option({slot: found}, total)
                    hints, hinted = hints_in(scene, mention, total.taken)
                    if hints:
                        yield Option({slot: replace(found, pick=Pick(mention.values, hints=hints))}, total + hinted)

    def described(self, action: Action, slot: Slot, depth: int) -> Iterator[Option]:
        """Takes a thing from a list or a record that the request describes, such as "the newest"."""
        scene = self._scene
        for supplier in self._index.suppliers(action, slot):
            lookup, supply = supplier.action, supplier.supply
            nouns = self._nouns(action, slot, supplier)
            # "Add the box" may mean the things in it.
            whole = action.operation.write and not slot.in_path and head_noun(lookup.operation.path) in supply.kinds
            if lookup.search or not (nouns or (whole and lookup.takes_a_thing)):
                continue
            for option in self._fill(supplier, depth):
                option = self._filtered(lookup, option, nouns)
                node = Node(lookup, option.fills)
                cues = {place for _, mention in node.mentions() for place in cues_of(scene, mention)}
                free = [place for place in nouns if place not in option.support.taken | cues]
                credit = {p: scene.means(p, supply.kinds) if scene.tokens[p].senses else 1 for p in free}
                support = option.support + Support(credit=credit)
                pick, picked = pick_for(scene, free, support, indefinite=not slot.in_path)
                if (free or (whole and cues)) and (slot.opaque or pick != Pick()):
                    found = Found(node, supply, pick if free else Pick(every=True), place=min(free, default=0))
                    cost = unsaid(scene, lookup, support) + self._cost(action, supplier, free)
                    yield Option({slot: found}, support + picked + Support(bonus=-cost))

    def _filtered(self, lookup: Action, option: Option, nouns: list[int]) -> Option:
        """With the filter that a word before the noun sets, as in "the overdue orders"."""
        scene = self._scene
        before = [p - 1 for p in nouns if p - 1 != scene.clause.verb and scene.tokens[p - 1].worth == weights.WORD]
        for slot in lookup.slots if before else ():
            if slot.is_switch and slot not in option.fills and (found := switched(scene, slot, before)):
                return Option(option.fills | found.fills, option.support + found.support)
        return option

    def _nouns(self, action: Action, slot: Slot, supplier: Supplier) -> list[int]:
        """The places of the words that stand for the things supplied: their noun, or else the name of their list."""
        scene, lookup = self._scene, supplier.action
        if not lookup.takes_a_thing and (not lookup.heads or unsaid(scene, lookup, Support()) > weights.UNSAID_LIST):
            return []
        if not slot.in_path and "add" in scene.clause.effects and self._is_destination(lookup):
            return []
        if nouns := sorted(scene.said(supplier.supply.kinds).keys() - {scene.clause.verb}) or unknown_things(scene):
            return nouns
        if supplier.supply.nested or lookup.takes_a_thing:
            return []
        names = lookup.heads[0] if slot.in_path and action.operation.write else tuple(lookup.subject)
        return [place for place in scene.said(names) if place != scene.clause.verb]

    def _is_destination(self, lookup: Action) -> bool:
        """In "add X to the list", X does not come from the list."""
        scene = self._scene
        to = max((place for place in scene.clause.span if scene.tokens[place].word in ("to", "into")), default=None)
        said = scene.said(lookup.heads[0]) if lookup.heads else {}
        return to is not None and bool(said) and min(said) > to

    def _cost(self, action: Action, supplier: Supplier, nouns: list[int]) -> float:
        cost = weights.LOOKUP + max(supplier.distance - weights.UNSCOPED_LIST, 0)
        if supplier.supply.nested:
            cost += weights.INNER_LIST + weights.INCIDENTAL * all(self._scene.tokens[place].role for place in nouns)
        # What is to be taken out of a list is best found in it.
        return cost - weights.FITTING_PREPOSITION * (supplier.action.operation.path == action.operation.path)
