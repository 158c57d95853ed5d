"""Scores the built-in planner: `python -m benchmarks.planning [--misses] [NAME ...]`.

Requests to Gitea are played through, lookups and all, against a real one on loopback. The others are scored on their
first proposal, with no API called. NAME keeps only the sets whose name holds it.
"""

import argparse
import asyncio
import json
import math
import tempfile
import time
from dataclasses import dataclass, field
from pathlib import Path

from sayso import limits
from sayso.config import Config
from sayso.contracts.planning import Ask
from sayso.model.steps import follow_pointer, replace_references
from sayso.openapi import load_catalog
from sayso_planner.builtin import BuiltinPlanner
from sayso_planner.evaluation import Case, read_cases, try_case
from sayso_planner.evaluation.matching import in_template_form, matches
from sayso_planner.interface import Lookup
from tests.harness.data import DATA
from tests.harness.gitea import running_gitea, tasks

CASES = Path(__file__).parent / "cases"
DOCUMENTS = {
    "tmdb": "restbench/tmdb_oas.json",
    "spotify": "restbench/spotify_oas.json",
    "petstore": "openapi/petstore-3.0.yaml",
    "museum": "openapi/museum-3.1.yaml",
    "discord": "openapi/discord-3.1.json",
    "qdrant": "openapi/qdrant-3.0.json",
    "alertmanager": "openapi/alertmanager-2.0.yaml",
    "pokeapi": "openapi/pokeapi-3.1.yaml",
}
EXTRA_CALLS = 2


@dataclass
class Score:
    requests: int = 0
    right: int = 0
    write_tasks: int = 0
    writes_done: int = 0
    wrong_writes: int = 0
    misses: list[str] = field(default_factory=list)

    def count(self, request, right, wrong_write, what):
        self.requests += 1
        self.right += right
        self.wrong_writes += wrong_write
        if not right:
            self.misses.append(f"{'WRONG WRITE ' * wrong_write}{request}\n      {what}")

    def __str__(self):
        writes = f", write tasks done {self.writes_done}/{self.write_tasks}" if self.write_tasks else ""
        right = f"{self.right}/{self.requests} ({self.right / self.requests:.0%})"
        return f"right {right}{writes}, wrong writes {self.wrong_writes}"


def config_for(spec, base_url="http://127.0.0.1:9"):
    return Config.model_validate({"apis": {"api": {"spec": str(spec), "base_url": base_url}}}, context={"folder": DATA})


def planner_for(spec, base_url="http://127.0.0.1:9"):
    config = config_for(spec, base_url)
    catalog = load_catalog(config)
    return BuiltinPlanner(config, catalog), catalog


def restbench(name, held_out):
    """Every third request was left unread while the planner was tuned."""
    cases = read_cases(DATA / "restbench" / f"{name}.json")
    return [case for place, case in enumerate(cases) if (place % 3 == 2) == held_out]


async def score_routes(name, cases):
    planner, catalog = planner_for(DATA / DOCUMENTS[name])
    score = Score()
    for case in cases:
        outcome = await try_case(case, planner, catalog, EXTRA_CALLS)
        what = f"{outcome.reason}: {outcome.proposed + outcome.next or outcome.reply[:200]}"
        score.count(case.request, outcome.correct, bool(outcome.wrong_writes), what)
    return score


async def play(request, expected, planner, catalog, gitea):
    """Answers no question, and approves every call up to a wrong write.

    Returns the steps reached, whether all succeeded, and the last draft.
    """
    ask, lookups, sent = Ask(message=request), [], []
    for _ in range(limits.LOOKUP_ROUNDS + 1):
        draft = await planner.plan(ask, lookups)
        replies = []
        for number, planned in enumerate(draft.steps, 1):
            step = replace_references(planned, lambda at, done=replies: follow_pointer(done[at.step - 1], at.pointer))
            sent.append(step)
            if _is_wrong(step, expected):
                return sent, False, draft
            wire = catalog.request(catalog.check([step])[0])
            response = gitea.client.request(wire.method, wire.url, headers=wire.headers, content=wire.body)
            if response.is_error:
                return sent, False, draft
            replies.append(response.json() if response.content else None)
            lookups.append(Lookup(step, number, replies[-1], "next" not in response.links))
        if draft.phase != "resolution":
            break
        ask = Ask(cause="lookups", message=request, goal=draft.goal, previous=draft.steps, memo=draft.memo)
    return sent, True, draft


async def score_on_gitea(entries, planner, catalog, gitea):
    """A task with a `check` is done if Gitea's state says so, and any other if Gitea accepted the expected calls."""
    score = Score()
    for entry in entries:
        case = Case.model_validate(entry)
        expected = [in_template_form(call, catalog) for call in case.expected]
        sent, accepted, draft = await play(case.request, expected, planner, catalog, gitea)
        wrong = any(_is_wrong(step, expected) for step in sent)
        if "check" in entry:
            done = gitea.holds(entry["check"])
        else:
            done = accepted and all(any(matches(step, call) for step in sent) for call in expected)
        if any(call.method != "GET" for call in expected):
            score.write_tasks += 1
            score.writes_done += done and not wrong
        what = [f"{step.method} {step.path} {step.path_params} {step.query or step.body or ''}" for step in sent]
        score.count(
            case.request, done and not wrong, wrong, f"{what} {'' if accepted else 'refused'} {draft.reply[:300]!r}"
        )
        if any(step.method != "GET" for step in sent):
            gitea.reset()
    return score


def _is_wrong(step, expected):
    """A write is wrong if it is none of those expected, or if it sets a field more."""
    fields = set(step.body or ())
    return step.method != "GET" and not any(matches(step, call) and fields == set(call.body or ()) for call in expected)


async def time_plans(requests, planner):
    """Wall and CPU time to a first draft, in milliseconds, once the index is built."""
    await planner.plan(Ask(message=requests[0]), [])
    times = {"wall": [], "CPU": []}
    for request in requests:
        wall, cpu = time.perf_counter(), time.process_time()
        await planner.plan(Ask(message=request), [])
        times["wall"].append((time.perf_counter() - wall) * 1000)
        times["CPU"].append((time.process_time() - cpu) * 1000)
    ranks = {"p50": len(requests) // 2, "p95": math.ceil(len(requests) * 0.95) - 1}
    return ", ".join(
        f"{name} {p} {sorted(taken)[at]:.0f} ms" for name, taken in times.items() for p, at in ranks.items()
    )


async def main(wanted, misses):
    def chosen(sets):
        return {name: cases for name, cases in sets.items() if not wanted or any(part in name for part in wanted)}

    def report(name, score):
        print(f"{name:24}{score}", *(score.misses if misses else ()), sep="\n    ", flush=True)

    routes = {
        f"{name}-{half}": restbench(name, half == "held-out")
        for name in ("tmdb", "spotify")
        for half in ("tuned", "held-out")
    }
    routes |= {path.stem: read_cases(path) for path in sorted(CASES.glob("*.jsonl")) if "gitea" not in path.stem}
    for name, cases in chosen(routes).items():
        report(name, await score_routes(name.partition("-")[0], cases))

    own = {path.stem: list(map(json.loads, path.read_text().splitlines())) for path in sorted(CASES.glob("gitea*"))}
    if played := chosen({"gitea-tasks-tuned": tasks(), **own}):
        with tempfile.TemporaryDirectory() as folder, running_gitea(Path(folder)) as gitea:
            planner, catalog = planner_for(gitea.spec_url, gitea.base_url)
            for name, entries in played.items():
                report(name, await score_on_gitea(entries, planner, catalog, gitea))
            requests = [entry["request"] for entries in played.values() for entry in entries]
            print(
                f"{len(requests)} plans on {len(catalog.operations)} operations: {await time_plans(requests, planner)}"
            )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME")
    parser.add_argument("--misses", action="store_true", help="list each request that went wrong")
    arguments = parser.parse_args()
    asyncio.run(main(arguments.names, arguments.misses))
