"""A made-up API, and a conversation with the planner in which every lookup is approved."""

import json
from functools import cache
from pathlib import Path

from sayso.config import Config
from sayso.contracts.planning import Ask, Utterance
from sayso.openapi import load_catalog
from sayso_planner.builtin import BuiltinPlanner
from sayso_planner.interface import Lookup

FOLDER = Path(__file__).parent
PLANTS = [
    {"id": number, "name": name}
    for number, name in enumerate(["Basil", "Thai Basil", "Sage", "Peppermint", "Spearmint", "Lily of the Valley"], 11)
]
CHORES = [
    {"id": 901, "number": 1, "title": "Weed the path"},
    {"id": 902, "number": 2, "title": "Fix the gate"},
    {"id": 903, "number": 3, "title": "Water"},
    {"id": 904, "number": 4, "title": "Water"},
]


@cache
def planner_with(hints="{}"):
    api = {"spec": "garden.yaml", "base_url": "http://127.0.0.1:9", **json.loads(hints)}
    config = Config.model_validate({"apis": {"garden": api}}, context={"folder": FOLDER})
    catalog = load_catalog(config)
    return BuiltinPlanner(config, catalog), catalog


def reply_to(step):
    if step.path == "/plants/search":
        return {"results": [plant for plant in PLANTS if step.query["q"].lower() in plant["name"].lower()]}
    return {"/me": {"id": 1, "login": "kim"}, "/basket": {"results": PLANTS[:2]}}.get(
        step.path, CHORES if step.path.endswith("chores") else {"results": PLANTS[::-1]}
    )


class Talk:
    def __init__(self, complete=True, **hints):
        self.planner, self.catalog = planner_with(json.dumps(hints))
        self.complete = complete
        self.ask = Ask(message="")
        self.lookups = []
        self.drafts = []

    async def say(self, message):
        """The calls of the last draft, one a line, or its kind if it has none."""
        ask = self.ask.model_copy(update={"message": message})
        while True:
            self.draft = draft = await self.planner.plan(ask, self.lookups)
            self.drafts.append(draft)
            ask = ask.model_copy(
                update={"goal": draft.goal, "memo": draft.memo, "previous": draft.steps or ask.previous}
            )
            if draft.phase != "resolution":
                break
            self.lookups += [Lookup(step, n, reply_to(step), self.complete) for n, step in enumerate(draft.steps, 1)]
            ask.cause = "lookups"
        ask.cause = {"plan": "feedback", "question": "answer"}.get(draft.kind, "request")
        ask.history = [*ask.history, Utterance(role="user", content=message)]
        self.ask = ask
        return "\n".join(map(self.line, draft.steps)) or draft.kind

    def line(self, step):
        target = self.catalog.check([*self.draft.steps, step])[-1].target
        return f"{step.method} {target} {json.dumps(step.body, sort_keys=True) if step.body else ''}".strip()

    def finish(self):
        self.ask.cause, self.ask.goal, self.lookups = "request", "", []
