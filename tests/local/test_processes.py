"""A supervised child, in a process of its own, since forking the test runner's threads is unsafe."""

import subprocess
import sys
import textwrap

PRELUDE = """
import signal, sys, time
from pathlib import Path
from sayso_cli.local import processes
from sayso_cli.local.processes import Child, stop
log = Path("child.log")
"""


def run(script, folder):
    command = [sys.executable, "-c", PRELUDE + textwrap.dedent(script)]
    return subprocess.run(command, cwd=folder, capture_output=True, text=True, timeout=90, check=True).stdout


def test_a_child_that_keeps_failing_is_restarted_ever_more_slowly(tmp_path):
    script = """
        clock = 0
        time.monotonic = lambda: clock
        child = Child("failing", lambda: print(clock), log)
        child.start()
        for clock in range(1, 140):
            while child.running():
                time.sleep(0.01)
            child.keep_alive()
        stop([child], 0)
    """
    run(script, tmp_path)
    assert (tmp_path / "child.log").read_text().split() == ["0", "2", "4", "7", "12", "21", "38", "69", "100", "131"]


def test_a_long_log_is_moved_aside_and_a_deaf_child_is_killed(tmp_path):
    script = """
        def deaf():
            signal.signal(signal.SIGTERM, signal.SIG_IGN)
            print("x" * 20, flush=True)
            time.sleep(60)

        processes._LOG_BYTES = 10
        child = Child("deaf", deaf, log)
        child.start()
        while not Path("child.log.1").exists():
            child.keep_alive()
        stop([child], 0.1)
        print(child.exit_code)
    """
    assert run(script, tmp_path) == "-9\n"
    assert (tmp_path / "child.log.1").read_text().startswith("x" * 20)
    assert "x" not in (tmp_path / "child.log").read_text()
