"""Lines from a terminal or a pipe."""

import contextlib
import select
import sys
import termios
import tty
from collections.abc import Callable, Iterator

from sayso.render.text import visible


class Pipe:
    """Lines from a script, each echoed so that the output reads as a conversation."""

    def read(self, prompt: str) -> str:
        if not (raw := sys.stdin.buffer.readline()):
            raise EOFError
        line = raw.decode("utf-8-sig", errors="replace").rstrip("\r\n")
        print(prompt + visible(line), flush=True)
        return line

    def idle(self, prompt: str, has_news: Callable[[], bool]) -> bool:
        return False

    def discard_typed(self) -> None:
        """A script's lines are all written ahead, and meant."""

    def muted(self) -> contextlib.AbstractContextManager[None]:
        return contextlib.nullcontext()


class Keyboard:
    def __init__(self) -> None:
        # Importing it gives input() editing and history.
        with contextlib.suppress(ImportError):
            import readline  # noqa: F401

    def read(self, prompt: str) -> str:
        return input(prompt).encode(errors="surrogateescape").decode("utf-8-sig", errors="replace")

    def idle(self, prompt: str, has_news: Callable[[], bool]) -> bool:
        """Shows the prompt until a key is pressed (False) or `has_news` says so (True)."""
        if not sys.stdout.isatty():
            return False
        with self.muted():
            print(prompt, end="", flush=True)
            try:
                while not select.select([sys.stdin], [], [], 0.1)[0]:
                    if has_news():
                        return True
                return False
            finally:
                print(f"\r{' ' * len(prompt)}\r", end="", flush=True)

    def discard_typed(self) -> None:
        termios.tcflush(sys.stdin, termios.TCIFLUSH)

    @contextlib.contextmanager
    def muted(self) -> Iterator[None]:
        """Keys wait unechoed, instead of landing in the middle of the output."""
        before = termios.tcgetattr(sys.stdin)
        tty.setcbreak(sys.stdin, termios.TCSANOW)
        try:
            yield
        finally:
            termios.tcsetattr(sys.stdin, termios.TCSANOW, before)


def standard_input() -> Keyboard | Pipe:
    return Keyboard() if sys.stdin.isatty() else Pipe()
