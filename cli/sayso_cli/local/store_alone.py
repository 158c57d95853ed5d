"""The store of a `sayso up` data directory without the services, for backup and restore."""

import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from sayso.errors import SaysoError
from sayso_cli.local.data_dir import DataDir, InUseError, claim
from sayso_cli.local.mongo_server import MongoServer, own_url
from sayso_cli.local.processes import POLL_SECONDS, is_listening, stop

_STOP_SECONDS = 30


@contextmanager
def to_back_up(path: Path) -> Iterator[str]:
    """The URL of its MongoDB: that of the running `sayso up`, or else one started for the length of the block."""
    if not (path / "mongodb").is_dir():
        raise SaysoError(f"{path} holds no store. Give the --data-dir of your `sayso up`, or set SAYSO_MONGO_URL.")
    with ExitStack() as cleanup:
        try:
            url = cleanup.enter_context(_started(cleanup.enter_context(claim(path))))
        except InUseError:
            if (port := DataDir(path).last_port("mongod")) is None:
                raise
            url = own_url(DataDir(path), port)
        yield url


@contextmanager
def to_restore(path: Path) -> Iterator[str]:
    """The URL of a MongoDB that is started in it for the length of the block."""
    # What NATS still holds there belongs to the store that is being replaced.
    if (path / "nats").exists():
        raise SaysoError(f"`sayso up` has already used {path}. Stop it and move that aside, or give a new --data-dir.")
    with claim(path) as data, _started(data) as url:
        yield url


@contextmanager
def _started(data: DataDir) -> Iterator[str]:
    server = MongoServer(data, data.ports(["mongod"], avoid=0)["mongod"])
    server.child.start()
    try:
        while not is_listening(server.port):
            if not server.child.running():
                raise server.child.failure()
            time.sleep(POLL_SECONDS)
        server.ensure_user()
        yield server.url
    finally:
        stop([server.child], _STOP_SECONDS)
