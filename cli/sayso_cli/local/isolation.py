"""What a forked child does first, to part from its parent's terminal and secrets."""

import ctypes
import os
import signal
import sys
from collections.abc import Iterable
from pathlib import Path

_PR_SET_PDEATHSIG = 1
_PR_SET_NAME = 15

_libc = ctypes.CDLL(None)
_libc.getenv.restype = ctypes.c_void_p


def die_with(parent: int, name: str) -> None:
    """If the parent is killed outright, so is the child. Everything is built to recover from that."""
    if sys.platform == "linux":
        _libc.prctl(_PR_SET_PDEATHSIG, signal.SIGKILL)
        _libc.prctl(_PR_SET_NAME, f"sayso-{name}".encode())
    if os.getppid() != parent:
        os._exit(1)


def hide_variables(variables: Iterable[str]) -> None:
    for name in variables:
        if (value := os.environb.get(name.encode())) is not None:
            # Unsetting alone would leave the value where `ps e` and /proc show it.
            if address := _libc.getenv(name.encode()):
                ctypes.memset(address, ord("*"), len(value))
            del os.environ[name]


def leave_terminal(log: Path) -> None:
    os.setsid()
    with Path(os.devnull).open() as nothing, log.open("a") as file:
        os.dup2(nothing.fileno(), 0)
        os.dup2(file.fileno(), 1)
        os.dup2(file.fileno(), 2)
