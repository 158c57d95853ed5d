"""Starts programs for the tests of `sayso up` and of deployment."""

import os
import socket
import subprocess
import time
from contextlib import contextmanager

from sayso_cli.local.data_dir import usable_port


def free_port():
    return usable_port("127.0.0.1", 0)


def environment(**variables):
    return {name: value for name, value in os.environ.items() if not name.startswith("SAYSO_")} | variables


def eventually(check, seconds=90):
    deadline = time.monotonic() + seconds
    while not (result := check()):
        assert time.monotonic() < deadline, f"still false after {seconds} s"
        time.sleep(0.05)
    return result


def listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


@contextmanager
def running(command, log, **variables):
    with log.open("a") as output:
        process = subprocess.Popen(
            list(map(str, command)), env=environment(**variables), stdout=output, stderr=output, cwd=log.parent
        )
    try:
        yield process
    finally:
        process.kill()
        process.wait()
