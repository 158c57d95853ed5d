"""`make chaos`. Exits 1 if a guarantee was broken, and then keeps the logs and the servers' data."""

import argparse
import os
import shutil
import signal
import sys
import tempfile
from pathlib import Path

import tests.chaos
from tests.chaos.checker import check
from tests.chaos.mayhem import PARTS
from tests.chaos.run import arena

_ISOLATED = "SAYSO_CHAOS_ISOLATED"


def positive(text):
    if int(text) < 1:
        raise argparse.ArgumentTypeError("must be 1 or more")
    return int(text)


def main():
    parser = argparse.ArgumentParser("python -m tests.chaos", description=tests.chaos.__doc__)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--tasks", type=positive, default=1200, help="each has at least one plan with writes")
    parser.add_argument("--rounds", type=positive, default=5, help="each kills and freezes every part once")
    parser.add_argument("--cluster", action="store_true", help="three NATS servers and a replica set of three")
    parser.add_argument("--plant", action="store_true", help="erase the executors' records once; the run must fail")
    parser.add_argument("--partitions", action="store_true", help="also cut parts off the network; needs root and ip")
    options = parser.parse_args()
    if options.partitions:
        leave_the_machines_network()
    # Unwinds like Ctrl-C, so that no server is left behind.
    signal.signal(signal.SIGTERM, signal.default_int_handler)

    folder = Path(tempfile.mkdtemp(prefix="sayso-chaos-"))
    print(f"Seed {options.seed}: {options.tasks} tasks, {options.rounds} rounds. Logs are in {folder}.", flush=True)
    with arena(folder, cluster=options.cluster, partitions=options.partitions) as place:
        result = place.run(options.seed, options.tasks, options.rounds, plant=options.plant)
    violations = check(result.evidence)
    report(result, violations)
    if any(violations.values()):
        sys.exit(f"\nFAILED. The logs and data stay in {folder}.")
    shutil.rmtree(folder)
    print("\nEvery guarantee held.")


def leave_the_machines_network():
    """Starts this program again in a network namespace of its own, where it can add a bridge and addresses freely."""
    if os.environ.get(_ISOLATED):
        return
    if os.geteuid() != 0 or not (shutil.which("ip") and shutil.which("unshare")):
        sys.exit("--partitions needs root, `ip` (iproute2) and `unshare` (util-linux).")
    os.execvpe("unshare", ["unshare", "--net", *sys.orig_argv], os.environ | {_ISOLATED: "1"})


def report(result, violations):
    stories, received = result.evidence.stories, result.evidence.received
    shown = [message for story in stories for message in story.live if message["metadata"]["kind"] == "plan"]
    absent = [call for story in stories for call in story.unknown_absent]
    print(f"\n{'':12} {'killed':>6} {'frozen':>6} {'cut':>6}")
    for part in PARTS:
        print(f"{part:12}", *(f"{result.faults[part, action]:6}" for action in ("kill", "freeze", "cut")))
    figures = {
        "seconds": round(result.seconds),
        "tasks": len(stories),
        "  over NATS": result.over_nats,
        "  approved": sum(bool(story.approved) for story in stories),
        "  told to stop": sum(story.stopped for story in stories),
        "  previewed": sum(bool(story.shown_before) for story in stories),
        "  found stale": sum(bool(story.stale_warnings) for story in stories),
        "  undone": sum(bool(story.undo) for story in stories),
        "calls held back by a stop": sum(len(story.forbidden) for story in stories),
        "pauses": len(result.evidence.pauses),
        "reads for previews": result.preview_reads,
        "plans shown": len(shown),
        "writes received": len(received),
        "messages": sum(map(len, result.evidence.stored.values())),
        "unknown outcomes": len(absent) + sum(story.unknown_arrived for story in stories),
        "  never arrived": len(set(absent) - set(received)),
        "  arrived after the user had looked": len(set(absent) & set(received)),
    }
    print("", *(f"{name:38}{figure:6}" for name, figure in figures.items()), "", sep="\n")
    for name, cases in violations.items():
        print(f"{name:38}{len(cases):6}", *(f"    {case}" for case in cases[:5]), sep="\n")


if __name__ == "__main__":
    main()
