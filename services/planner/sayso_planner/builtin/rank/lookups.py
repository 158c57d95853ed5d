"""Chooses the read that turns a name, or a phrase such as "the newest", into a value."""

from dataclasses import dataclass, replace
from functools import cache
from itertools import takewhile
from typing import TYPE_CHECKING

from sayso.openapi.search import stems
from sayso_planner.builtin.index.slots import ID_WORDS, Slot
from sayso_planner.builtin.index.suppliers import Supplier
from sayso_planner.builtin.parse import english
from sayso_planner.builtin.parse.spans import bits
from sayso_planner.builtin.rank.readings import Features, Fill, Found, Given, Option, Pick, Reading

if TYPE_CHECKING:
    from sayso_planner.builtin.rank.search import Search

_DEEPEST = 3
# How many reads are tried for a value of the operation itself. One fewer is tried at each further level.
_TRIED = 4
_PICKS: dict[Pick, frozenset[str]] = {"all": english.EVERY, "newest": english.NEWEST, "oldest": english.OLDEST}


@dataclass(frozen=True)
class _Need:
    """A value that is to be looked up for `reading`. `known` holds values that the lookup may share."""

    reading: Reading
    slot: Slot
    wanted: Found
    # The mask of the words that pick from the list.
    picking: int
    known: dict[Slot, Fill]
    depth: int


class Lookups:
    """For one part of a request."""

    def __init__(self, search: "Search") -> None:
        self._search, self._part, self._request = search, search.part, search.part.request
        self.chosen: dict[tuple[object, ...], list[tuple[Supplier, Reading]]] = {}
        self._words = cache(self._words_of)
        self._saying = cache(self._tokens_saying)

    def add(self, reading: Reading, slot: Slot, wanted: Found, known: dict[Slot, Fill], depth: int = 0) -> bool:
        """Fills the slot by its best lookup. False if there is none."""
        suppliers = self._search.index.suppliers(reading.action, slot) if slot.role == "thing" else []
        if depth >= _DEEPEST or not suppliers:
            return False
        wanted, picking = (wanted, 0) if wanted.names or wanted.pick else self._pick(reading, slot)
        ready = {s: fill for s, fill in (known | reading.fills).items() if not isinstance(fill, Found) or fill.lookup}
        usable = tuple(each for each in suppliers if _can_give(each, wanted))
        state = (reading.used, reading.explained, reading.action.operation.write, depth)
        key = (usable, wanted.names, wanted.pick, *state, *ready.values())
        if key not in self.chosen:
            self.chosen[key] = self._best(_Need(reading, slot, wanted, picking, ready, depth), usable)
        if best := self.chosen[key]:
            supplier, lookup = best[0]
            otherwise = None
            for other, each in reversed([pair for pair in best[1:] if pair[1].used == lookup.used][:2]):
                otherwise = replace(wanted, supplier=other, lookup=each, otherwise=otherwise)
            found = replace(wanted, supplier=supplier, lookup=lookup, otherwise=otherwise if wanted.names else None)
            self._search.take(reading, Option(slot, found, lookup.used, lookup.explained, lookup.features))
        return bool(best)

    def _best(self, need: _Need, suppliers: tuple[Supplier, ...]) -> list[tuple[Supplier, Reading]]:
        starts = [(each, self._start(need, each)) for each in suppliers if self._is_worth_trying(need, each)]
        finished: list[tuple[Supplier, Reading]] = []
        for supplier, lookup in sorted(starts, key=lambda each: -self._search.promise(each[1]))[: _TRIED - need.depth]:
            if self._complete(need, supplier, lookup):
                finished.append((supplier, lookup))
        finished.sort(key=lambda each: -self._search.promise(each[1]))
        return finished[:1] + [
            each
            for each in finished[1:]
            if each[0].is_own_list and len(list(each[1].walk())) <= len(list(finished[0][1].walk()))
        ]

    def _is_worth_trying(self, need: _Need, supplier: Supplier) -> bool:
        """A read needs a reason: it is the kind's own list, its values are at hand, or spare words point to it."""
        spare = self._search.spare(need.reading) & ~need.picking
        is_named = bool(self._words(supplier)[0] & spare)
        required = [slot for slot in supplier.action.slots if slot.required and slot is not supplier.search]
        if lacking := [slot for slot in required if not self._at_hand(need, supplier, slot)]:
            has_lead = spare & (self._search.marked | self._saying(lacking[-1].kind))
            return len(lacking) <= 3 - need.depth and bool(
                is_named or has_lead or (supplier.is_own_list and not need.depth)
            )
        if need.depth and not (need.wanted.names or need.wanted.pick or is_named):
            # With nothing said of it, only the user or the user's own list can be meant.
            return supplier.is_own_list and need.depth == 1
        return is_named or supplier.table.is_whole or any(_shared(slot, need.known) for slot in required)

    def _tokens_saying(self, kind: tuple[str, ...]) -> int:
        return bits(*(at for at in range(len(self._request.tokens)) if self._request.means(at, kind)))

    def _words_of(self, supplier: Supplier) -> tuple[int, int, float]:
        """The tokens that name the read but not its kind, all that name it, and how much of its path is not said."""
        read, request = supplier.action, self._request
        hits = [hit for hit in self._search.words.hits(read) if hit.zone in ("noun", "path", "title")]
        said = {word for hit in hits for word in request.exact[hit.at] | request.near[hit.at]}
        said |= {supplier.kind, "search", *(word for slot in read.slots if slot.in_path for word in slot.around)}
        unsaid = sum(request.vocabulary.rarity(word) for each in read.segments for word in each if word not in said)
        naming = self._search.naming(read)
        return naming & ~self._saying((supplier.kind,)), naming, unsaid

    def _pick(self, reading: Reading, slot: Slot) -> tuple[Found, int]:
        """The word that picks from a list of the slot's kind, as in "my second playlist", and the phrase's mask."""
        tokens, clause = self._request.tokens, self._part.clause
        nouns = [at for at in clause.places if self._saying(slot.kind) & ~reading.used & bits(at)]
        for at in clause.places:
            word = tokens[at].word
            if word not in english.SELECTORS or (reading.used | reading.explained) & bits(at):
                continue
            following = [noun for noun in nouns if 0 < noun - at <= 4][:1]
            between = {tokens[each].word for noun in following for each in range(at + 1, noun)}
            reaches = following and not between & (english.PREPOSITIONS - ({"of"} if word in english.EVERY else set()))
            if reaches or word == "everything":
                pick = next((name for name, words in _PICKS.items() if word in words), english.ORDINALS.get(word, 1))
                extra = [at + 1] if tokens[at + 1 :] and tokens[at + 1].word in english.FOREMOST else []
                return Found(pick=pick), bits(at, *extra, *following)
        empties = clause.verb_class == "clear" and reading.action.effect == "delete" and not nouns
        return Found(pick="all" if empties and self._part.head is not None else None), bits(*nouns[:1])

    def _start(self, need: _Need, supplier: Supplier) -> Reading:
        """A reading of the supplier that has no values yet."""
        reading, wanted, read = need.reading, need.wanted, supplier.action
        how = "name" if wanted.names else "pick" if wanted.pick else "bare"
        telling, naming, unsaid = self._words(supplier)
        parents = list(takewhile(lambda each: each is not need.slot, reading.action.slots)) if need.slot.in_path else []
        # As the id in `/basket/{id}`, which is a plant's.
        is_member = need.slot.in_path and set(need.slot.words) <= ID_WORDS and need.slot.kind != need.slot.around
        features: Features = {f"lookup:{evidence}": 1 for evidence in supplier.evidence}
        features |= {
            f"lookup:{how}:{'write' if reading.action.operation.write else 'read'}": 1,
            f"lookup:{how}:one": not supplier.table.many,
            f"lookup:{how}:kind-said": bool(self._saying(need.slot.kind)),
            f"lookup:{how}:words": (telling & self._search.spare(reading)).bit_count() / 2,
            "lookup:searches": bool(wanted.names and supplier.search and supplier.table.many),
            f"lookup:same-list:{reading.action.effect}": read.operation.path == reading.action.operation.path,
            "lookup:searches-member": bool(wanted.names and supplier.search and is_member),
            "lookup:unscoped": any(not _shared(each, dict.fromkeys(read.slots, Found())) for each in parents),
            "lookup:segments": min(len(read.segments), 5) / 2,
            "lookup:further": bool(need.depth),
            "lookup:unsaid": unsaid,
            "lookup:deprecated": read.operation.deprecated,
            "lookup:part": not supplier.table.is_whole,
            "lookup:needs": sum(each.required and each is not supplier.search for each in read.slots),
        }
        lookup = Reading(read, used=reading.used, explained=reading.explained | need.picking | naming)
        self._search.credit(lookup, features, self._search.guide.route(read) if self._search.guide else 0)
        return lookup

    def _at_hand(self, need: _Need, supplier: Supplier, slot: Slot) -> Fill | None:
        # A read that gives several kinds takes a choice that asks for this one.
        by_kind = next((Given((choice,)) for choice in slot.choices if supplier.kind in stems(str(choice))), None)
        return _shared(slot, need.known) or by_kind or self._search.preset(supplier.action, slot)

    def _complete(self, need: _Need, supplier: Supplier, lookup: Reading) -> bool:
        """Fills what the lookup needs. False if something cannot be had."""
        if need.wanted.names and supplier.search:
            lookup.fills[supplier.search] = Given(need.wanted.names)
        for slot in (slot for slot in lookup.action.slots if slot not in lookup.fills):
            if not slot.required:
                self._narrow(lookup, slot, need.wanted)
            elif fill := self._at_hand(need, supplier, slot):
                lookup.fills[slot] = fill
            elif not self._fill_somehow(need, lookup, slot):
                return False
        return True

    def _fill_somehow(self, need: _Need, lookup: Reading, slot: Slot) -> bool:
        """From the tokens that are still free, or by a further lookup."""
        search = self._search
        free = [each for each in search.options.of(lookup.action, slot) if not each.used & lookup.used]
        ways = []
        for option in [*sorted(free, key=lambda each: -search.gain(lookup.action, each))[:1], None]:
            trial = lookup.copy()
            if option:
                search.take(trial, option)
            fill = option.fill if option else Found()
            if not isinstance(fill, Found) or self.add(trial, slot, fill, need.known, need.depth + 1):
                ways.append(trial)
        if ways:
            vars(lookup).update(vars(max(ways, key=search.promise)))
        return bool(ways)

    def _narrow(self, lookup: Reading, slot: Slot, wanted: Found) -> None:
        """A name is sought among things in any state. "All open issues" takes only those in the state that it names."""
        if slot.role != "choice" or slot.place[0] != "query":
            return
        if wanted.names and "all" in slot.choices and slot.words[-1] in ("state", "status"):
            lookup.fills[slot] = Given(("all",))
        elif wanted.pick:
            taken = lookup.used | lookup.explained | bits(*self._part.clause.verb_at)
            for option in [each for each in self._search.options.of(lookup.action, slot) if not each.used & taken][:1]:
                self._search.take(lookup, option)


def _can_give(supplier: Supplier, wanted: Found) -> bool:
    if wanted.pick == "self":
        return "own" in supplier.evidence
    if wanted.names:
        return supplier.table.many or supplier.search is not None
    return not (supplier.search and supplier.search.required)


def _shared(slot: Slot, known: dict[Slot, Fill]) -> Fill | None:
    for other, fill in known.items():
        same = other.kind == slot.kind and slot.kind and other.opaque == slot.opaque
        if same or (other.name == slot.name and other.kind[-1:] == slot.kind[-1:]):
            return fill
    return None
