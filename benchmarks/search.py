"""How fast the history is searched, and how large and quick the lists of waiting plans are.

    python -m benchmarks.search [--tasks 100000] [--pending 3000] [--large 100]

The finished tasks are written straight to the store. The pending plans are submitted over HTTP.
"""

import argparse
import asyncio
import random
import statistics
import time
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta
from typing import Any

from benchmarks.rig import rig
from sayso.infra.store import Store
from sayso.infra.store.tasks import Tasks
from sayso.model import ids
from sayso.model.formats import utc_now
from sayso.model.tasks import TaskRecord
from tests.harness.stack import Stack

REPEATS = 9
ACTIONS = (("Delete", "DELETE"), ("Update", "PATCH"), ("Create", "POST"), ("Show", "GET"))
THINGS = ("order", "customer", "invoice", "shelf", "coupon")
SEARCHES: dict[str, dict[str, Any]] = {
    "no filter": {},
    "a word of one task": {"q": "name17"},
    "a word of a quarter": {"q": "delete"},
    "a common word and a rare one": {"q": "please name17"},
    "two common words that never meet": {"q": "delete update"},
    "two words of half each that never meet": {"q": "morning evening"},
    "a word of none": {"q": "zebra"},
    "words, status, user and writes": {"q": "delete order", "status": "failed", "user": "user3", "writes": True},
    "a filter that few pass": {"status": "unknown,denied", "writes": True},
}


def task(number: int, chance: random.Random) -> TaskRecord:
    (verb, method), thing = chance.choice(ACTIONS), chance.choice(THINGS)
    started = utc_now() - timedelta(seconds=number)
    return TaskRecord(
        id=ids.fresh(),
        session_id=ids.fresh(),
        user=f"user{chance.randrange(20)}",
        request=f"Please {verb} the {thing} called name{number} this {chance.choice(('morning', 'evening'))}",
        title=f"{verb} {thing} {number}, name{number}",
        status=chance.choices(("done", "rejected", "failed", "unknown"), (900, 70, 29, 1))[0],
        plan_ids=[ids.fresh(), ids.fresh()],
        calls=[f"GET /{thing}s?name=name{number}", f"{method} /{thing}s/{number}"],
        writes=method != "GET",
        started_at=started,
        ended_at=started,
        terms=[f"value{chance.randrange(5000)}" for _ in range(5)],
    )


def fill(stack: Stack, count: int) -> None:
    async def create_indexes() -> None:
        store = Store(stack.mongo_url)
        await store.create_indexes()
        store.database.close()

    asyncio.run(create_indexes())
    chance = random.Random(1)
    for start in range(0, count, 5000):
        numbers = range(start, min(start + 5000, count))
        stack.database.tasks.insert_many([Tasks.document(task(number, chance)) for number in numbers])


def time_searches(stack: Stack) -> None:
    print("median ms  worst ms  found  search")
    for name, params in SEARCHES.items():
        took = []
        for _ in range(REPEATS):
            started = time.perf_counter()
            found = stack.client.get("/api/v3/tasks", **params)["tasks"]
            took.append((time.perf_counter() - started) * 1000)
        print(f"{statistics.median(took):9.0f} {max(took):9.0f} {len(found):6}  {name}")


def submit(stack: Stack, count: int, characters: int) -> None:
    def one(number: int) -> None:
        body = {"name": f"order{number}", "extra": {"notes": "x" * characters}}
        stack.client.submit({"api": "shop", "method": "POST", "path": "/orders", "body": body})

    with ThreadPoolExecutor(8) as pool:
        list(pool.map(one, range(count)))


def time_list(stack: Stack, name: str, route: str, **params: Any) -> None:
    for attempt in ("first", "again"):
        started, size, rows, cursor = time.perf_counter(), 0, 0, ""
        while cursor is not None:
            response = stack.client.http.get(f"/api/v3/{route}", params={**params, "limit": 1000, "cursor": cursor})
            page = response.raise_for_status().json()
            size, rows, cursor = size + len(response.content), rows + len(page[route]), page["next_cursor"]
        print(f"{(time.perf_counter() - started) * 1000:9.0f} ms {size / 1e6:6.2f} MB {rows:6} rows  {name}, {attempt}")


def time_lists(stack: Stack) -> None:
    time_list(stack, "brief plans", "plans", status="pending", brief=True)
    time_list(stack, "waiting tasks", "tasks", for_me=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name, default in (("--tasks", 100_000), ("--pending", 3000), ("--large", 100)):
        parser.add_argument(name, type=int, default=default)
    options = parser.parse_args()
    with rig() as running:
        fill(running.stack, options.tasks)
        print(f"{options.tasks:,} tasks, {REPEATS} times each (target: 200 ms)")
        time_searches(running.stack)
        submit(running.stack, options.pending, 10)
        print(f"\n{options.pending:,} pending plans (target: 1 s)")
        time_lists(running.stack)
    with rig() as running:
        submit(running.stack, options.large, 240_000)
        print(f"\n{options.large:,} pending plans of 240 KB (target: under 1 MB)")
        time_lists(running.stack)


if __name__ == "__main__":
    main()
