"""Scores a language model on a fixed sample of the corpus, keeping each result so that a run can be resumed.

`python -m benchmarks.model RESULTS.jsonl model=ollama:NAME context_tokens=3072`

The words after the file are settings of `[planner]`. The sample is every sixth request of the split.
"""

import argparse
import asyncio
import json
import statistics
import time
from pathlib import Path

import psutil

from benchmarks.unseen import case_files, config_for, totals
from sayso.config.planner import PlannerConfig
from sayso.openapi import load_catalog
from sayso_planner.choose import choose_planner
from sayso_planner.evaluation import read_cases, try_case
from sayso_planner.evaluation.scoring import Outcome
from sayso_planner.model import try_model

EVERY = 6


def sample(split, count):
    cases = [(path.stem, case) for path in case_files(split) for case in read_cases(path)]
    return cases[::EVERY][:count]


def cpu_seconds(server):
    """Ollama runs the model in a child process."""
    processes = [psutil.Process(server), *psutil.Process(server).children(recursive=True)] if server else []
    return sum(sum(process.cpu_times()[:2]) for process in processes)


async def measure(name, case, settings, server):
    config = case.configured(config_for(name)).model_copy(update={"planner": settings})
    catalog = load_catalog(config)
    planner = choose_planner(config, catalog)
    wall, cpu = time.monotonic(), cpu_seconds(server)
    outcome = await try_case(case, planner, catalog, 0, complete=True)
    spent = {"wall_seconds": round(time.monotonic() - wall, 1), "cpu_seconds": round(cpu_seconds(server) - cpu, 1)}
    return {"api": name, **spent, **outcome.model_dump()}


async def main(options):
    settings = PlannerConfig.model_validate(dict(word.split("=", 1) for word in options.settings))
    print(await try_model(settings), flush=True)
    options.results.touch()
    rows = [json.loads(line) for line in options.results.read_text().splitlines()]
    for name, case in sample(options.split, options.count)[len(rows) :]:
        rows.append(row := await measure(name, case, settings, options.server_pid))
        if row["kind"] == "error" and ("timed out" in row["reply"] or "could not be reached" in row["reply"]):
            # That says something of the machine, and nothing of the model.
            raise SystemExit(f"{row['reply']} Run this again to go on.")
        with options.results.open("a") as results:
            print(json.dumps(row), file=results)
        print(f"{len(rows)}: {row['reason'] or 'right'}, {row['wall_seconds']} s", flush=True)
    outcomes = [Outcome.model_validate(row) for row in rows]
    print(f"{sum(each.right for each in outcomes)} of {len(rows)} right. {totals(outcomes)}")
    print(f"{sum(each.kind == 'error' for each in outcomes)} ended in an error")
    for key in ("wall_seconds", "cpu_seconds"):
        seconds = [row[key] for row in rows]
        print(f"{key} for a request, all rounds: median {statistics.median(seconds)}, longest {max(seconds)}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("results", type=Path)
    parser.add_argument("settings", nargs="+", metavar="KEY=VALUE")
    parser.add_argument("--split", default="held-out", choices=["held-out", "tuning"])
    parser.add_argument("--count", type=int, default=25)
    parser.add_argument("--server-pid", type=int, help="a local server's process, whose CPU time is then recorded")
    asyncio.run(main(parser.parse_args()))
