"""A PostgreSQL server on loopback, with its default, durable commits."""

import contextlib
import os
import signal
import subprocess
from collections.abc import Iterator
from pathlib import Path

from sayso_cli.local.binaries import locate
from tests.harness.processes import Process, eventually, free_port


@contextlib.contextmanager
def postgres(folder: Path) -> Iterator[tuple[Process, str]]:
    """The server and its URL."""
    programs, data, port = locate("postgres").resolve().parent, folder / "postgres", free_port()
    # PostgreSQL refuses to run as root.
    as_user = ["unshare", "--map-user=1000", "--map-group=1000"] if os.geteuid() == 0 else []
    subprocess.run([*as_user, programs / "initdb", "-A", "trust", "-U", "bench", data], check=True, capture_output=True)
    # Room for the connection pools of three processes.
    options = ["-D", data, "-h", "127.0.0.1", "-p", port, "-k", "", "-c", "max_connections=300"]
    server = Process([*as_user, programs / "postgres", *options], folder / "postgres.log", port)
    try:
        server.start().wait()
        eventually(lambda: "ready to accept connections" in server.output())
        yield server, f"postgresql://bench@127.0.0.1:{port}"
    finally:
        if server.running:
            # Unlike SIGKILL, this also ends the server's own children.
            server.child.send_signal(signal.SIGQUIT)
            server.child.wait()
