import contextlib
import os
import pty
import re
import select
import subprocess
import sys
import termios

import pytest

from tests.harness.forking import run_sayso
from tests.harness.processes import eventually

COMMAND = [sys.executable, "-m", "sayso_cli"]
_STYLE = re.compile(r"\x1b\[[\d;?]*[A-Za-z]")


def environment(url, **more):
    kept = {name: value for name, value in os.environ.items() if not name.startswith(("SAYSO_", "FORCE_COLOR"))}
    return kept | {"SAYSO_URL": url, "TERM": "xterm"} | more


class Terminal:
    """A command on a terminal of its own."""

    def __init__(self, arguments, env):
        self._side, self.device = pty.openpty()
        termios.tcsetwinsize(self.device, (50, 120))
        self.child = subprocess.Popen(
            [*COMMAND, *arguments], stdin=self.device, stdout=self.device, stderr=self.device, env=env
        )
        self._raw, self._read_up_to = b"", 0

    def type(self, keys):
        os.write(self._side, keys.encode())

    def shown(self):
        while select.select([self._side], [], [], 0)[0]:
            self._raw += os.read(self._side, 65536)
        return _STYLE.sub("", self._raw.decode(errors="ignore"))

    def expect(self, *texts):
        """Each of them in turn, after whatever was last expected."""
        for text in texts:
            eventually(lambda text=text: text in self.shown()[self._read_up_to :], what=repr(text))
            self._read_up_to = self.shown().index(text, self._read_up_to) + len(text)

    def exit_code(self):
        eventually(lambda: self.shown() and self.child.poll() is not None, what="exit")
        return self.child.returncode

    def close(self):
        self.child.kill()
        self.child.wait()
        os.close(self._side)
        os.close(self.device)


@pytest.fixture
def terminal(sayso):
    with contextlib.ExitStack() as cleanup:
        yield lambda *args: cleanup.enter_context(contextlib.closing(Terminal(args, environment(sayso.url))))


@pytest.fixture
def run(sayso, tmp_path):
    """Runs a command in an empty folder, with piped input, and checks its exit code."""

    def run(*arguments, lines="", code=0, **env):
        done = run_sayso(*arguments, input=lines, cwd=tmp_path, env=environment(sayso.url, **env))
        output = done.stdout + done.stderr
        assert done.returncode == code and "Traceback" not in output, output
        return output

    return run
