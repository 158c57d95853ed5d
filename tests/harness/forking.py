"""Runs the `sayso` command in a fork of one process that has already imported it.

Importing a service costs seconds of CPU, and a fork costs milliseconds. Each is still a process of its own, which a
test can kill or pause. Its `/metrics` also lists the other services' metrics, at zero.
"""

import gc
import multiprocessing
import os
import signal
import subprocess
import sys
import tempfile
import time
from datetime import datetime, timedelta
from pathlib import Path
from types import SimpleNamespace

COMMAND = [sys.executable, "-m", "sayso_cli"]

_context = multiprocessing.get_context("forkserver")
_context.set_forkserver_preload(
    [
        "sayso_cli.main",
        "sayso_cli.commands.serve",
        "sayso_approval.service",
        "sayso_executor.service",
        "sayso_planner.service",
        "sayso_planner.builtin",
        "sayso_query_api.service",
        "aiohttp.web",
        "uvloop",
        "rich.console",
    ]
)


def clock_offset():
    """Seconds that a fork adds to `utc_now()`. Setting its `value` moves the clock of a running fork."""
    return _context.RawValue("d", 0)


class Fork:
    """Has the parts of `subprocess.Popen` that tests use. `streams` are the paths of the three standard ones."""

    def __init__(self, arguments, streams, env, cwd=None, offset=None):
        self._arguments = [str(argument) for argument in arguments]
        given = (self._arguments, [str(path) for path in streams], dict(env), str(cwd or Path.cwd()), offset)
        self._process = _context.Process(target=_run, args=given)
        self._process.start()
        self.pid = self._process.pid

    def poll(self):
        return self._process.exitcode

    returncode = property(poll)

    def wait(self, timeout=None):
        self._process.join(timeout)
        if self.poll() is None:
            raise subprocess.TimeoutExpired(self._arguments, timeout)
        return self.poll()

    def send_signal(self, number):
        if self.poll() is None:
            os.kill(self.pid, number)

    def terminate(self):
        self._process.terminate()

    def kill(self):
        self._process.kill()


def run_sayso(*arguments, input="", env=None, cwd=None, timeout=90):
    """Like `subprocess.run(["sayso", ...], capture_output=True, text=True)`. `env` is the whole environment."""
    with tempfile.TemporaryDirectory() as folder:
        stdin, stdout, stderr = streams = [Path(folder, name) for name in ("stdin", "stdout", "stderr")]
        stdin.write_bytes(input if isinstance(input, bytes) else input.encode())
        fork = Fork(arguments, streams, os.environ if env is None else env, cwd)
        try:
            code = fork.wait(timeout)
        finally:
            fork.kill()
        return subprocess.CompletedProcess(arguments, code, stdout.read_text(), stderr.read_text())


def _run(arguments, streams, env, cwd, offset):
    from sayso.model import formats
    from sayso_cli.main import main

    # Keeps the collector from copying the memory that the forks share.
    gc.freeze()
    os.chdir(cwd)
    os.environ.clear()
    os.environ.update(env)
    time.tzset()
    signal.signal(signal.SIGINT, signal.default_int_handler)
    for number, path in enumerate(streams):
        os.dup2(os.open(path, os.O_WRONLY | os.O_CREAT | os.O_APPEND if number else os.O_RDONLY), number)
    sys.stdin = open(0, closefd=False)  # noqa: SIM115
    if offset is not None:
        formats.datetime = SimpleNamespace(now=lambda zone: datetime.now(zone) + timedelta(seconds=offset.value))
    sys.argv = ["sayso", *arguments]
    main()
