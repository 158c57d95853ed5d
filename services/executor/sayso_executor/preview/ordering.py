"""Lets each write see what the plan's earlier writes will have done."""

from dataclasses import dataclass, replace
from typing import Any

from sayso_executor.preview.addresses import Address
from sayso_executor.preview.edits import Path
from sayso_executor.preview.effects import Effect, effect_of, moved_address
from sayso_executor.preview.states import State, unknown
from sayso_executor.preview.words import noun, without_id
from sayso_executor.preview.writes import Write


@dataclass(frozen=True)
class Foreseen:
    """A write, the state that it will find, and what it will do to that."""

    write: Write
    state: State
    effect: Effect

    @property
    def thing(self) -> Address:
        """The address of the record or list that it touches."""
        address = self.write.address
        if self.state.found != "unknown":
            return address.prefix(self.state.depth)
        return address if address.is_item or self.effect.kind == "create" else address.parent


def in_order(writes: list[Write], states: list[State]) -> list[Foreseen]:
    done: list[Foreseen] = []
    for write, read in zip(writes, states, strict=True):
        earlier = [each for each in done if each.write.call.api == write.call.api and not each.effect.needless]
        same = [each for each in earlier if read.origin and each.state.origin == read.origin]
        state = _afterwards(same[-1], read) if same else read
        step = Foreseen(write, state, effect_of(write, state))
        if write.collection is None and (rival := next((each for each in earlier if interferes(each, step)), None)):
            state = unknown(f"step {rival.write.number} may change it first")
            step = Foreseen(write, state, effect_of(write, state))
        done.append(step)
    return done


def _afterwards(earlier: Foreseen, read: State) -> State:
    effect, value = earlier.effect, earlier.state.value
    if effect.kind == "delete" and earlier.thing == earlier.write.address:
        return replace(read, found="absent", value=None)
    if effect.kind == "put":
        # As in a row, a field that is missing here is not thereby unset: the server fills in its defaults.
        return replace(read, found="present", source="row", value=earlier.write.body)
    for edit in effect.changed if effect.kind in ("update", "members") else ():
        value = with_value(value, edit.place, edit.after)
    return replace(read, found=earlier.state.found, value=value)


def with_value(document: Any, path: Path, value: Any) -> Any:
    """A copy with the value at the path, and with any object on the way to it that was missing."""
    if not path:
        return value
    if isinstance(document, list) and path[0].isdecimal():
        return [with_value(item, path[1:], value) if str(n) == path[0] else item for n, item in enumerate(document)]
    record = document if isinstance(document, dict) else {}
    return {**record, path[0]: with_value(record.get(path[0]), path[1:], value)}


def interferes(earlier: Foreseen, later: Foreseen) -> bool:
    """Whether the earlier write may change what the later one finds, in a way that cannot be worked out."""
    first, then, kind = earlier.write.address, later.write.address, earlier.effect.kind
    if kind == "create":
        adds_member = later.effect.kind == "members" and first.key == then.key
        return adds_member or (
            later.state.found == "absent" and (first.key == then.parent.key or later.effect.needless)
        )
    if moved := moved_address(earlier.write, earlier.state, earlier.effect):
        return any(place.prefix(earlier.state.depth).contains(then) for place in (first, moved))
    if kind == "action" or not earlier.effect.known or (kind == "delete" and earlier.thing != first):
        return earlier.thing.key == later.thing.key or (kind == "delete" and first.contains(then))
    if earlier.state.origin == later.state.origin:
        return False
    if kind in ("delete", "put") and first.contains(then):
        return kind == "delete" or later.effect.kind != "put"
    return _reaches(earlier, later) or _reaches(later, earlier)


def _reaches(outer: Foreseen, inner: Foreseen) -> bool:
    """Whether the inner write is to a list or a part that the outer one writes as a field."""
    thing, address = outer.thing, inner.write.address
    if not thing.contains(address) or len(address.shape) == len(thing.shape):
        return False
    if outer.effect.kind == "members" and outer.state.source != "parent":
        return True
    written = {noun("_".join(without_id(edit.name))) for edit in outer.effect.edits}
    return noun(address.shape[len(thing.shape)]) in written
