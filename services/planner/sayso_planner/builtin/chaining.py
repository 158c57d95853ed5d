"""Works backwards from a slot, through the lookups that can supply what the request does not spell out."""

from collections.abc import Callable, Iterator
from dataclasses import replace

from sayso.openapi.search import stems
from sayso_planner.builtin import weights
from sayso_planner.builtin.actions import Action
from sayso_planner.builtin.binding import as_thing
from sayso_planner.builtin.english import EMPTYING_VERBS, SELECTORS, SELF
from sayso_planner.builtin.fitting import explained_by, unsaid
from sayso_planner.builtin.index import Index
from sayso_planner.builtin.mentions import Mention
from sayso_planner.builtin.paths import head_noun
from sayso_planner.builtin.phrases import is_within, nouns_of, phrase_of, runs
from sayso_planner.builtin.picks import cues_in, cues_of, hints_in, pick_for, suits, unknown_things
from sayso_planner.builtin.readings import Found, Node, Option, Pick, Support
from sayso_planner.builtin.resources import Supply
from sayso_planner.builtin.scene import Scene
from sayso_planner.builtin.slots import Slot
from sayso_planner.builtin.suppliers import Supplier
from sayso_planner.builtin.values import switched

_ME = frozenset({"me", "myself"})
# Before a noun, these say which one is meant, and are no name.
_POINTERS = SELECTORS | {"current", "next", "previous", "favorite", "favourite"}


class Chainer:
    def __init__(self, index: Index, scene: Scene, fill: Callable[[Supplier, int], list[Option]]) -> None:
        """`fill` gives the ways to fill a lookup's own slots, at a depth."""
        self._index = index
        self._scene = scene
        self._fill = fill
        # No chain is long enough for more nouns than these, and each one multiplies the search.
        self._horizon = next((noun[0] for noun in nouns_of(scene)[weights.NOUNS :]), len(scene.tokens))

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
        phrase = phrase_of(scene, list(mention.span)) if start in scene.clause.span else None
        for supplier in self._index.suppliers(action, slot):
            lookup, supply = supplier.action, supplier.supply
            if not supplier.finds_by_name:
                continue
            typed, cued = (given, False) if slot.in_path else as_thing(scene, slot, tuple(supply.kinds), mention)
            support = typed if slot.required or cued else given
            # A field that takes several kinds explains only the noun of the one that it is given.
            others = scene.said(set(slot.kinds) - supply.kinds).keys() - support.taken if not slot.in_path else ()
            support = replace(support, credit={p: share for p, share in support.credit.items() if p not in others})
            fit = suits(scene, supply, mention) + weights.FITTING_PREPOSITION * (lookup.own and mine)
            fit -= supplier.distance + weights.NAME_LOOKUP
            # "The basket" is the API's own, and no thing of that name.
            common = scene.tokens[start - 1].word == "the" and not cues_of(scene, mention)
            fit -= weights.KNOWN_AS_SEARCH * (bool(lookup.search or common) and mention.cost >= weights.KNOWN_AS_VALUE)
            describes = scene.means(start, lookup.choice_words) == 1 or scene.tokens[start].word in _POINTERS
            fit -= weights.KNOWN_AS_VALUE * (mention.form == "word" and describes)
            # A list inside another thing is searched only if the request all but names that thing.
            for option in self._fill(supplier, weights.CHAIN if depth else weights.CHAIN - 1):
                if support.taken.isdisjoint(option.support.taken):
                    total = support + explained_by(scene, lookup, phrase) + option.support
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
            if supplier.sibling and len(scene.said(lookup.slots[0].kinds)) + scene.refers_back < 2:
                continue
            nouns = self._nouns(action, slot, supplier)
            whole = action.operation.write and not slot.in_path and head_noun(lookup.operation.path) in supply.kinds
            if not nouns and not depth and _is_skipped(action, slot, supplier):
                for option in self._fill(supplier, weights.CHAIN):
                    found = Found(Node(lookup, option.fills), supply, Pick(only=True), place=len(scene.tokens))
                    yield Option({slot: found}, option.support + Support(bonus=-weights.SKIPPED_LEVEL))
            if not nouns and _empties(scene, action, lookup):
                for option in self._fill(supplier, depth):
                    found = Found(Node(lookup, option.fills), supply, Pick(every=True), place=len(scene.tokens))
                    yield Option({slot: found}, option.support + Support(bonus=-weights.LOOKUP))
            if lookup.search or not (nouns or (whole and lookup.takes_a_thing)):
                continue
            for noun in runs(place for place in nouns if place < self._horizon)[: weights.CHAIN]:
                yield from self._by_noun(action, slot, supplier, noun, depth)
            if whole and lookup.takes_a_thing and not nouns:
                yield from self._contents(action, slot, supplier, depth)

    def _by_noun(self, action: Action, slot: Slot, supplier: Supplier, noun: list[int], depth: int) -> Iterator[Option]:
        """The lookup as what one noun of the clause stands for. Only the words of that noun's phrase speak for it."""
        scene, lookup, supply = self._scene, supplier.action, supplier.supply
        phrase = phrase_of(scene, noun)
        if not lookup.takes_a_thing and unsaid(scene, lookup, Support(), phrase=phrase) > weights.UNSAID_LIST:
            return
        credit = {place: scene.means(place, supply.kinds) or 1 for place in noun}
        # A list that stands for its things, inside another lookup, is a long way round.
        unnamed = depth and scene.said(supply.kinds).keys().isdisjoint(noun) and scene.tokens[noun[0]].senses
        own = explained_by(scene, lookup, phrase)
        own += Support(credit=credit, bonus=-weights.UNSAID_QUALIFIER * bool(unnamed), claimed=frozenset(noun))
        for option in self._fill(supplier, depth):
            option = self._filtered(lookup, option, noun)
            node, inner = Node(lookup, option.fills), option.support
            if not own.claimed.isdisjoint(inner.taken | inner.claimed | cues_in(scene, node)):
                continue
            if not all(is_within(scene, noun[0], holder) for holder in inner.claimed):
                continue
            support = own + inner
            pick, picked = pick_for(scene, noun, support, indefinite=not slot.in_path)
            if slot.opaque or pick != Pick():
                cost = unsaid(scene, lookup, support, phrase=phrase) + self._cost(action, supplier, noun)
                cost += weights.ONE_FOR_MANY * (supply.single and bool(picked.credit.keys() - own.credit.keys()))
                # The last thing done heads a list of recent things.
                if pick.rank == -1 and any("recent" in head for head in lookup.heads):
                    pick = replace(pick, rank=1)
                yield Option({slot: Found(node, supply, pick, place=noun[0])}, support + picked + Support(bonus=-cost))

    def _contents(self, action: Action, slot: Slot, supplier: Supplier, depth: int) -> Iterator[Option]:
        """ "Add the box" may mean the things in it."""
        scene, lookup = self._scene, supplier.action
        for option in self._fill(supplier, depth) if slot.opaque else ():
            node = Node(lookup, option.fills)
            if cues_in(scene, node) or option.support.claimed:
                support = explained_by(scene, lookup) + option.support
                cost = unsaid(scene, lookup, support) + self._cost(action, supplier, [])
                yield Option({slot: Found(node, supplier.supply, Pick(every=True))}, support + Support(bonus=-cost))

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
        if supplier.supply.nested:
            return []
        if lookup.takes_a_thing:
            # A reply's lists may have names of their own, as a team's people are its "staff".
            own = {word for place in supplier.supply.places for key in place for word in stems(key)}
            return (
                [] if action.operation.write else sorted(scene.said(own & {w for head in lookup.heads for w in head}))
            )
        by_path = (slot.in_path and action.operation.write) or (lookup.own and not scene.has(SELF - _ME))
        names = lookup.heads[0] if by_path else _titles_of(lookup)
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


def _empties(scene: Scene, action: Action, lookup: Action) -> bool:
    """To clear a box is to remove all that its own list holds."""
    same = lookup.operation.path == action.operation.path and lookup.takes_a_thing
    return same and action.operation.method == "DELETE" and bool(scene.means(scene.clause.verb, EMPTYING_VERBS))


def _is_skipped(action: Action, slot: Slot, supplier: Supplier) -> bool:
    """ "Chapter 3 of X" leaves out the volume. X's own record tells whether there is only one."""
    between = slot.is_serial and slot.in_path and slot is not action.innermost and not action.operation.write
    needs = {other.identity for other in supplier.action.slots if other.required}
    return between and bool(needs) and needs <= supplier.inherited


def _titles_of(lookup: Action) -> tuple[str, ...]:
    return tuple(word for word, weight in lookup.subject.items() if weight >= weights.IN_SUMMARY)
