"""The catalog, arranged for planning."""

from collections import defaultdict
from dataclasses import replace

from sayso.config import Config
from sayso.config.apis import ApiConfig
from sayso.model.steps import Step
from sayso.openapi import Catalog
from sayso.openapi.model import Api
from sayso.openapi.search import stem
from sayso_planner.builtin.actions import Action, actions_of
from sayso_planner.builtin.paths import head_noun, outline
from sayso_planner.builtin.resources import Resources, Supply
from sayso_planner.builtin.slots import Slot
from sayso_planner.builtin.suppliers import Supplier, suppliers_for
from sayso_planner.builtin.vocabulary import Vocabulary


class Index:
    def __init__(self, config: Config, catalog: Catalog) -> None:
        self.hints: dict[str, ApiConfig] = dict(config.apis)
        self.actions: list[Action] = []
        # The operation that returns the caller, for each API that has one.
        self.selves: dict[str, Action] = {}
        self._supplies: dict[tuple[str, str], list[tuple[Action, Supply]]] = defaultdict(list)
        self._suppliers: dict[tuple[Action, Slot], list[Supplier]] = {}
        kinds: set[str] = set()
        for api in catalog.apis.values():
            resources = Resources(api)
            kinds |= resources.kinds
            self._add(api, resources)
        self.vocabulary = Vocabulary(self.actions, kinds, self.hints.values())

    def suppliers(self, action: Action, slot: Slot) -> list[Supplier]:
        if (action, slot) not in self._suppliers:
            api = action.operation.api
            found = dict.fromkeys(entry for kind in slot.kinds for entry in self._supplies.get((api, kind), []))
            self._suppliers[action, slot] = suppliers_for(action, slot, found)
        return self._suppliers[action, slot]

    def action_of(self, step: Step) -> Action | None:
        same = (action for action in self.actions if action.operation.path == step.path)
        return next(
            (a for a in same if a.operation.method == step.method and step.api in (None, a.operation.api)), None
        )

    def _add(self, api: Api, resources: Resources) -> None:
        hints = self.hints[api.name]
        actions = [action for operation in api.operations for action in actions_of(operation, resources, hints)]
        reads = [action for action in actions if not action.operation.write]
        lists = {outline(action.operation.path): action for action in reads}
        for action in actions:
            action.slots = [_informed(slot, action, lists) for slot in action.slots]
            _require_the_point(action)
            if action.search:
                action.search = next(slot for slot in action.slots if slot.keys == action.search.keys)
        for action in reads:
            if action.own and not action.heads and not any(slot.required for slot in action.slots):
                self.selves.setdefault(api.name, action)
            for supply in action.supplies:
                if supply.nested or not resources.record_kind(action.operation):
                    for kind in supply.kinds:
                        self._supplies[api.name, kind].append((action, supply))
        self.actions += actions


def _informed(slot: Slot, action: Action, lists: dict[tuple[str, ...], Action]) -> Slot:
    """Adds what the list of the same resource tells: what it holds, and the choices of its filters."""
    listing = lists.get(outline(action.operation.path)[:-1])
    if slot.target and listing and head_noun(listing.operation.path) in listing.kinds:
        return replace(slot, kinds=tuple(dict.fromkeys([*slot.kinds, *sorted(listing.kinds)])))
    if slot.location == "body" and slot.name in ("state", "status") and not slot.choices and listing:
        namesakes = [other for found in (listing, *lists.values()) for other in found.slots if other.name == slot.name]
        choices = next((other.choices for other in namesakes if other.shape.choices), ())
        return replace(slot, choices=tuple(choice for choice in choices if choice != "all"))
    return slot


def _require_the_point(action: Action) -> None:
    """Documents often leave optional the one field without which a call means nothing."""
    operation = action.operation
    inputs = [slot for slot in action.slots if not slot.in_path]
    if not operation.write or any(slot.required for slot in inputs):
        return
    noun = head_noun(operation.path)
    creates = operation.method == "POST" and stem("create") in action.verbs
    points = [
        slot
        for slot in inputs
        if outline(operation.path)[-1:] != ("{}",)
        and noun in (*slot.kinds[:1], *slot.words[-1:])
        and slot.name != "id"
        and not creates
    ]
    points += [slot for slot in inputs if creates and slot.keys in (("name",), ("title",))]
    points += [slot for slot in inputs if operation.method == "POST" and slot.is_prose and len(inputs) == 1]
    if points:
        action.slots = [replace(slot, required=True) if slot is points[0] else slot for slot in action.slots]
