"""The lookups that can supply a slot, whatever the request says."""

from collections.abc import Iterable
from dataclasses import dataclass

from sayso_planner.builtin import weights
from sayso_planner.builtin.actions import Action
from sayso_planner.builtin.matching import names_of
from sayso_planner.builtin.paths import head_noun, outline
from sayso_planner.builtin.resources import Supply
from sayso_planner.builtin.slots import Slot


@dataclass(frozen=True)
class Supplier:
    action: Action
    supply: Supply
    # The path values that it takes from the call that it serves.
    inherited: frozenset[str]
    # The cost of looking here, rather than where the call itself would find the thing.
    distance: float
    # A search, or the plain list of a kind. "The newest" may well lack a thing of a given name.
    finds_by_name: bool
    # It reads another holder of the kind that the call adds to.
    sibling: bool = False


def suppliers_for(action: Action, slot: Slot, found: Iterable[tuple[Action, Supply]]) -> list[Supplier]:
    scope = frozenset(other.identity for other in action.slots[: action.slots.index(slot)] if other.in_path)
    usable = [(lookup, supply) for lookup, supply in found if _can_serve(lookup, action, slot)]
    nearby = any(_scope(lookup) and _scope(lookup) <= scope and not supply.nested for lookup, supply in usable)
    homes = [lookup for lookup, _ in usable if _is_home(lookup, action, slot)]
    # The call's own list is the only one whose ids are sure to suit it.
    usable = [
        entry
        for entry in usable
        if not (homes and action.operation.write) or _scope(entry[0]) <= scope or entry[1].nested
    ]
    searchable = any(lookup.search for lookup, _ in usable)
    suppliers = []
    for lookup, supply in usable:
        distance = _distance(lookup, action, slot, scope, nearby)
        if distance < weights.OTHER_PLACE or not action.operation.write:
            # A list of everything is no place to look for a name where there is a search.
            everything = not (lookup.search or lookup.own or _scope(lookup) or lookup in homes)
            by_name = _finds_by_name(lookup, supply) and not (everything and searchable)
            if _is_sibling(lookup, action, slot):
                suppliers.append(Supplier(lookup, supply, frozenset(), distance, finds_by_name=False, sibling=True))
            else:
                suppliers.append(Supplier(lookup, supply, _scope(lookup) & scope, distance, by_name))
    return suppliers


def _scope(action: Action) -> frozenset[str]:
    return frozenset(slot.identity for slot in action.slots if slot.in_path and slot.kinds)


def _can_serve(lookup: Action, action: Action, slot: Slot) -> bool:
    operation = action.operation
    own = outline(operation.path)
    # What is to be added to a list cannot be found in that list.
    lists = (own, own[:-1]) if operation.method == "PUT" and not operation.body else (own,)
    adds_to_it = outline(lookup.operation.path) in lists and operation.method != "DELETE"
    circular = operation.write and slot.in_path and slot.identity in _scope(lookup)
    return lookup is not action and not circular and (not adds_to_it or _is_sibling(lookup, action, slot))


def _is_sibling(lookup: Action, action: Action, slot: Slot) -> bool:
    """What is added to one box may come from another box."""
    own = outline(action.operation.path)
    adds = action.operation.method == "POST" and head_noun(action.operation.path) in slot.kinds and not slot.in_path
    return adds and len(_scope(action)) == 1 and outline(lookup.operation.path) in (own, own[:-1])


def _distance(lookup: Action, action: Action, slot: Slot, scope: frozenset[str], nearby: bool) -> float:
    inside = _scope(lookup)
    if not inside:
        if nearby and (slot.in_path or len(scope) > 1 or action.operation.method == "DELETE"):
            return weights.FAR_LIST
        if lookup.own and action.operation.write and slot.in_path:
            return -weights.UNSAID_SELF - weights.FOREIGN_LIST
        return 0 if lookup.search else weights.UNSCOPED_LIST
    if scope and not inside <= scope and (slot.in_path or len(scope) > 1):
        return weights.OTHER_PLACE
    if _is_home(lookup, action, slot):
        return 0
    # Between lists that are otherwise alike, the shortest path wins.
    return weights.FOREIGN_LIST + len(outline(lookup.operation.path)) * weights.TIE_BREAK


def _is_home(lookup: Action, action: Action, slot: Slot) -> bool:
    """`/orders`, for the id of `/orders/{id}/notes`."""
    home = outline(lookup.operation.path)
    return slot.in_path and outline(action.operation.path)[: len(home) + 1] == (*home, "{}")


def _finds_by_name(lookup: Action, supply: Supply) -> bool:
    plain = head_noun(lookup.operation.path) in supply.kinds or (lookup.own and lookup.selector is not None)
    named = not supply.fields or bool(names_of(dict.fromkeys(supply.fields - {"content"}, "a name")))
    return named and not supply.nested and ((plain and supply.many) or lookup.search is not None)
