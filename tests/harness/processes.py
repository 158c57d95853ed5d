"""A child process that a test can kill, pause and start again."""

import os
import random
import signal
import socket
import subprocess
import time

from tests.harness.hosts import LOOPBACK

_ports = random.SystemRandom()
_taken = set()


def free_port():
    """Below the ephemeral range, so that no outgoing connection takes it while its server is down."""
    while True:
        port = _ports.randrange(12000, 32000)
        with socket.socket() as probe:
            try:
                probe.bind(("127.0.0.1", port))
            except OSError:
                continue
        if port not in _taken:
            _taken.add(port)
            return port


def eventually(check, seconds=60, what=None):
    """The first true value that `check` returns."""
    give_up = time.monotonic() + seconds
    while not (value := check()):
        assert time.monotonic() < give_up, f"not within {seconds} s: {what or check}"
        time.sleep(0.03)
    return value


def listening(port, host=LOOPBACK):
    with socket.socket() as probe:
        probe.settimeout(2)
        return probe.connect_ex((host.address, port)) == 0


class Process:
    def __init__(self, command, log, port, env=None, *, host=LOOPBACK):
        self.command = [str(part) for part in host.wrap(command)]
        self.host = host
        self.log = log
        self.port = port
        self.env = env or {}
        self.child = None

    def start(self):
        """Returns at once: see `wait`."""
        if not self.running:
            self.child = self.spawn()
        return self

    def spawn(self):
        with self.log.open("ab") as log:
            return subprocess.Popen(
                self.command, stdin=subprocess.DEVNULL, stdout=log, stderr=log, env=os.environ | self.env
            )

    def ready(self):
        return listening(self.port, self.host)

    def wait(self):
        eventually(lambda: not self.running or self.ready(), 90, f"{self.log.stem} ready")
        assert self.running, f"{self.log.stem} exited:\n{self.output()[-3000:]}"
        return self

    @property
    def running(self):
        return self.child is not None and self.child.poll() is None

    def output(self):
        return self.log.read_text(errors="replace") if self.log.exists() else ""

    def kill(self):
        if self.running:
            self.child.kill()
            self.child.wait()

    def terminate(self, seconds=60):
        """SIGTERM. Returns the exit code."""
        self.child.terminate()
        return self.child.wait(seconds)

    def pause(self):
        self.child.send_signal(signal.SIGSTOP)

    def resume(self):
        self.child.send_signal(signal.SIGCONT)
