"""Turns readings into steps, with the lookups that have run so far."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import islice, product
from typing import Any, NamedTuple

from sayso import limits
from sayso.model.steps import PlannedStep, Reference, Source, Step, leaves, pointer_to
from sayso.render.text import shorten
from sayso_planner.builtin.actions import Action
from sayso_planner.builtin.doubts import Doubt, MissingValue, NoMatch, SeveralMatches, TooMany
from sayso_planner.builtin.matching import Item, by_hints, by_name, by_place, items_in, key_for, names_of
from sayso_planner.builtin.readings import FROM_REQUEST, Fill, Found, Given, Made, Node
from sayso_planner.builtin.slots import ITEM, Slot
from sayso_planner.builtin.wording import describe, describe_lookup
from sayso_planner.interface import Lookup


class Value(NamedTuple):
    value: Any
    source: Source
    # What a person calls the thing.
    label: str = ""


@dataclass
class Drafter:
    lookups: Sequence[Lookup]
    # The user's answers to "which one?": what was sought, and the values chosen.
    picked: dict[str, list[Any]]
    # Whether a write hangs on the results, so that nothing may be assumed.
    careful: bool
    steps: list[PlannedStep] = field(default_factory=list)
    # Lookups that must run first, and the nodes that have run or can run now.
    wanted: list[tuple[Found, PlannedStep]] = field(default_factory=list)
    settled: set[Node] = field(default_factory=set)
    # False once a result was taken that only resembles its name.
    exact: bool = True
    matched: bool = False
    _numbers: dict[Node, list[int]] = field(default_factory=dict)

    def add(self, node: Node) -> None:
        """Raises Doubt."""
        for values in self._bindings(node, {}) or ():
            step = _step(node.action, values, describe(node.action, _labels(values)))
            if not any(_same(step, other) for other in self.steps[-1:]):
                self.steps.append(step)
            self._numbers.setdefault(node, []).append(len(self.steps))
        if len(self.steps) > limits.STEPS or len(self.wanted) > limits.STEPS:
            raise TooMany

    def _bindings(self, node: Node, outer: dict[str, list[Value] | None]) -> list[dict[Slot, list[Value]]] | None:
        """The values of each call that the node stands for, or None until more lookups have run."""
        known: dict[str, list[Value] | None] = {}
        resolved: dict[Slot, list[Value] | None] = {}
        for slot in node.action.slots:
            if slot in node.fills:
                resolved[slot] = self._values(node, slot, node.fills[slot], outer, known)
                known.setdefault(slot.identity, resolved[slot])
        ready = {slot: values for slot, values in resolved.items() if values is not None}
        if len(ready) < len(resolved):
            return None
        return list(islice(_spread(ready), limits.STEPS + 1))

    def _values(
        self,
        node: Node,
        slot: Slot,
        fill: Fill,
        outer: dict[str, list[Value] | None],
        known: dict[str, list[Value] | None],
    ) -> list[Value] | None:
        if fill is None:
            raise MissingValue(node.action, slot)
        if isinstance(fill, Given):
            return [Value(value, fill.source) for value in fill.values]
        if isinstance(fill, Made):
            return [_reference(number, fill.pointer) for number in self._numbers.get(fill.node, [])] or None
        if isinstance(fill, Found):
            found = [self._found(slot, fill, name, known) for name in fill.pick.names or ("",)]
            return None if None in found else [value for values in found for value in values or ()]
        return outer[slot.identity]

    def _found(self, slot: Slot, found: Found, name: str, known: dict[str, list[Value] | None]) -> list[Value] | None:
        calls = self._bindings(found.node, known)
        if calls is None:
            return None
        self.settled.add(found.node)
        results = [self._result(slot, found, name, values) for values in calls]
        lookups = [result for result in results if result]
        if len(lookups) < len(results):
            return None
        listed = [(item, lookup) for lookup in lookups for item in items_in(lookup.reply, found.supply)]
        sources = {id(item): lookup for item, lookup in listed}
        usable = [item for item, _ in listed if isinstance(item.get(key_for(slot, item) or ""), str | int)]
        complete = all(lookup.complete for lookup in lookups)
        return [_value(slot, item, sources[id(item)]) for item in self._choose(slot, found, name, usable, complete)]

    def _result(self, slot: Slot, found: Found, name: str, values: dict[Slot, list[Value]]) -> Lookup | None:
        """The lookup's result. If it has not run, it is noted as wanted."""
        action = found.node.action
        values = values | _widening(action, values) if name else values
        narrowing = action.search or next((other for other in action.slots if other.is_search_text), None)
        narrowed = values | {narrowing: [Value(name, FROM_REQUEST)]} if name and narrowing else values
        # A list's own filter may lag or match oddly, so it is used only when the whole list is too long.
        for attempt in (narrowed,) if action.search else (values, narrowed):
            step = _step(action, attempt, describe_lookup(action, slot, found, name))
            lookup = result_of(step, self.lookups)
            if lookup is None:
                if not any(_same(step, other) for _, other in self.wanted):
                    self.wanted.append((found, step))
                return None
            match = by_name(items_in(lookup.reply, found.supply), name)
            if lookup.complete or (match.exact and match.items):
                break
        return lookup

    def _choose(self, slot: Slot, found: Found, name: str, items: list[Item], complete: bool) -> list[Item]:
        pick, sought = found.pick, f"{found.node.action.key} {name}"
        items = (
            list({item[key_for(slot, item) or ""]: item for item in reversed(items)}.values())[::-1] if name else items
        )
        if answered := [item for item in items if item[key_for(slot, item) or ""] in self.picked.get(sought, [])]:
            return answered
        candidates, exact = items, True
        if name:
            match = by_name(items, name)
            candidates, exact = match.items or (items if found.node.action.search else []), match.exact
        if pick.hints:
            hinted = by_hints(candidates, pick.hints)
            candidates, exact = hinted or candidates, exact and (bool(hinted) or pick.hints == ("who",))
        if not complete and (pick.every or pick.order or pick.rank == -1) and self.careful:
            raise Doubt("The list goes on past the pages that I may read, so I cannot tell which you mean. Name them.")
        candidates = by_place(candidates, pick)
        if not candidates:
            raise NoMatch(slot, found, name, items, complete)
        self.exact &= exact
        self.matched |= bool(name)
        decided = pick.every or pick.count or pick.rank
        if decided and (exact or not self.careful or name):
            return candidates
        if (len(candidates) == 1 and exact) or (
            not (self.careful or pick.only) and (not name or found.node.action.search or len(candidates) == 1)
        ):
            return candidates[:1]
        raise SeveralMatches(slot, found, name, candidates, sought, exact, complete)


def _value(slot: Slot, item: Item, lookup: Lookup) -> Value:
    key = key_for(slot, item) or ""
    label = shorten(next(iter(names_of(item)), ""), 80)
    whose = f" of {label}" if label and label != item[key] else ""
    value = str(item[key]) if slot.shape.type == "string" else item[key]
    return Value(value, Source(kind="lookup", note=f"the {key}{whose}, from step {lookup.number}"), label)


def _reference(number: int, pointer: str) -> Value:
    note = f"the {pointer[1:].replace('/', ' ')} of what step {number} creates"
    return Value(Reference(number, pointer).as_json(), Source(kind="lookup", note=note))


def _widening(action: Action, values: dict[Slot, list[Value]]) -> dict[Slot, list[Value]]:
    """A name is looked for among all the things, not just those that a list shows by default."""
    source = Source(kind="document", note="so that nothing is left out")
    wide = [
        slot
        for slot in action.slots
        if "all" in slot.choices and slot not in values and slot.name in ("state", "status")
    ]
    return {slot: [Value("all", source)] for slot in wide}


def _takes_several(slot: Slot) -> bool:
    return ITEM in slot.place or (slot.location == "query" and "comma" in slot.description.lower())


def _spread(values: dict[Slot, list[Value]]) -> Iterator[dict[Slot, list[Value]]]:
    """One call for each value of a slot that takes only one. The halves of a pair keep in step."""
    groups: list[list[dict[Slot, list[Value]]]] = []
    partner = ""
    for slot, several in values.items():
        singly = [{slot: several}] if _takes_several(slot) else [{slot: [value]} for value in several]
        if slot.name == partner and len(singly) == len(groups[-1]):
            singly = [first | second for first, second in zip(groups.pop(), singly, strict=True)]
        groups.append(singly)
        partner = slot.partner
    for choice in product(*groups):
        yield {slot: one for part in choice for slot, one in part.items()}


def _labels(values: dict[Slot, list[Value]]) -> dict[Slot, list[str]]:
    return {
        slot: [each.label or ("" if isinstance(each.value, dict) else str(each.value)) for each in several]
        for slot, several in values.items()
    }


def _step(action: Action, values: dict[Slot, list[Value]], description: str) -> PlannedStep:
    operation = action.operation
    if action.selector:
        source = Source(kind="document", note="the document's choice for this kind of thing")
        values = {action.selector[0]: [Value(action.selector[1], source)], **values}
    root: dict[str, Any] = {}
    sources = {}
    for slot, several in values.items():
        if ITEM not in slot.place and len(several) > 1:
            notes = shorten("; ".join(each.source.note for each in several), 300)
            several = [
                Value(",".join(str(each.value) for each in several), Source(kind=several[0].source.kind, note=notes))
            ]
        for place, each in enumerate(several):
            path = slot.place_of(place)
            put(root, path, each.value)
            sources[pointer_to(path)] = each.source
    if (
        operation.body
        and operation.write
        and (operation.body.required or any(slot.location == "body" for slot in action.slots))
    ):
        root.setdefault("body", {} if operation.body.required or operation.method != "DELETE" else None)
    return PlannedStep(
        api=operation.api,
        method=operation.method,
        path=operation.path,
        description=description,
        sources=sources,
        **root,
    )


def put(holder: Any, path: list[Any], value: Any) -> None:
    """Sets the value at a path, making the objects and lists on the way."""
    key, *rest = path
    if isinstance(holder, list):
        holder.extend([None] * (key >= len(holder)))
    if not rest:
        holder[key] = value
        return
    wanted = list if isinstance(rest[0], int) else dict
    if not isinstance(holder[key] if isinstance(holder, list) else holder.get(key), wanted):
        holder[key] = wanted()
    put(holder[key], rest, value)


def result_of(step: Step, lookups: Sequence[Lookup]) -> Lookup | None:
    """The latest lookup that made the same call."""
    return next((lookup for lookup in reversed(lookups) if _same(lookup.step, step)), None)


def _same(one: Step, other: Step) -> bool:
    """Whether two steps make the same call, however the catalog has since normalised one of them."""

    def essence(step: Step) -> tuple[object, ...]:
        return (
            step.api,
            step.method,
            step.path,
            {pointer: json.dumps(value).strip('"') for pointer, value in leaves(step)},
        )

    return essence(one) == essence(other)
