"""What one clause can take from those before it: "create a list and add this to it"."""

from collections.abc import Iterator
from dataclasses import replace

from sayso_planner.builtin import weights
from sayso_planner.builtin.actions import Action
from sayso_planner.builtin.binding import as_thing
from sayso_planner.builtin.matching import key_for
from sayso_planner.builtin.picks import pick_for
from sayso_planner.builtin.readings import Fill, Found, Given, Made, Node, Option, Pick, Support
from sayso_planner.builtin.scene import Scene
from sayso_planner.builtin.shapes import shape_of
from sayso_planner.builtin.slots import Slot


def carried(scene: Scene, action: Action, slot: Slot, earlier: list[Node], depth: int) -> Iterator[Option]:
    """At a `depth`, the slot is a lookup's, which runs before anything is created."""
    if not slot.kinds:
        return
    may_imply = scene.refers_back or (slot.in_path and not slot.target and not scene.is_self_contained)
    for age, node in enumerate(reversed(earlier)):
        if node.action.operation.api != action.operation.api:
            continue
        support = Support(
            credit=dict.fromkeys(scene.said(slot.kinds[:1]), 1.0),
            bonus=weights.FITTING_PREPOSITION * scene.refers_back - age * weights.JOINED_NAME,
        )
        if not depth and (fills := _made(action, slot, node)):
            if may_imply:
                yield Option(fills, support + Support(bonus=weights.FITTING_FORM * len(fills)))
            yield from _by_its_name(scene, slot, node, fills)
        elif may_imply:
            for fill in _shared(slot, node):
                option = _narrowed(scene, slot, fill, support)
                yield Option(option.fills, option.support + Support(bonus=weights.FITTING_FORM - weights.BORROWED))


def _narrowed(scene: Scene, slot: Slot, fill: Fill, support: Support) -> Option:
    """With what this clause says of the thing: its kind, and which "one" of several it is."""
    if not isinstance(fill, Found):
        return Option({slot: fill}, support)
    credit = {place: share for place, share in support.credit.items() if scene.means(place, fill.supply.kinds)}
    support = replace(support, credit=credit)
    if scene.ones:
        pick, picked = pick_for(scene, scene.ones, support, indefinite=False)
        return Option({slot: replace(fill, pick=replace(pick, names=fill.pick.names))}, support + picked)
    return Option({slot: fill}, support)


def _made(action: Action, slot: Slot, node: Node) -> dict[Slot, Fill]:
    """The thing that an earlier clause creates. It may fill both halves of a pair."""
    if not node.action.operation.write or "create" not in node.action.effects:
        return {}
    partner = action.partner_of(slot)
    if node.action.kinds.isdisjoint((partner or slot).kinds):
        return {}
    fills: dict[Slot, Fill] = {}
    fields = shape_of(node.action.operation.reply).fields
    for each in (slot, partner) if partner else (slot,):
        holder = shape_of(fields.get(each.name)).fields
        if (key := key_for(each, holder or fields)) is None:
            return {}
        fills[each] = Made(node, f"/{each.name}/{key}" if holder else f"/{key}")
    return fills


def _by_its_name(scene: Scene, slot: Slot, node: Node, fills: dict[Slot, Fill]) -> Iterator[Option]:
    """No lookup can find a thing that the same plan has yet to create."""
    names = [fill.values for other, fill in node.fills.items() if other.is_name and isinstance(fill, Given)]
    for mention in scene.mentions:
        if mention.values in names and slot.opaque:
            support, cued = as_thing(scene, slot, slot.kinds, mention)
            if cued or not scene.refers_back:
                yield Option(fills, support + Support(bonus=weights.FITTING_FORM))


def _shared(slot: Slot, node: Node) -> Iterator[Fill]:
    for other, fill in node.fills.items():
        same = (
            not fill.supply.kinds.isdisjoint(slot.kinds)
            if isinstance(fill, Found)
            else other.kinds[:1] == slot.kinds[:1]
        )
        if fill and same and other.opaque == slot.opaque:
            yield fill
    if not node.action.operation.write:
        for supply in node.action.supplies:
            if not supply.nested and not supply.kinds.isdisjoint(slot.kinds):
                sought = node.fills.get(node.action.search) if node.action.search else None
                yield Found(node, supply, Pick(tuple(map(str, sought.values)) if isinstance(sought, Given) else ()))
