"""A real `mongod` and `nats-server`, on loopback."""

from sayso_cli.local.binaries import locate
from tests.harness.processes import Process, free_port


class Mongod(Process):
    def __init__(self, folder, *options):
        port, data = free_port(), folder / "mongo"
        data.mkdir(parents=True, exist_ok=True)
        command = [locate("mongod"), "--dbpath", data, "--bind_ip", "127.0.0.1", "--port", port, "--nounixsocket"]
        super().__init__([*command, "--wiredTigerCacheSizeGB", "1", *options], folder / "mongod.log", port)
        self.url = f"mongodb://127.0.0.1:{port}"


class NatsServer(Process):
    def __init__(self, folder, *options):
        port = free_port()
        folder.mkdir(parents=True, exist_ok=True)
        command = [locate("nats-server"), "-js", "-sd", folder / "nats", "-a", "127.0.0.1", "-p", port, *options]
        super().__init__(command, folder / "nats-server.log", port)
        self.url = f"nats://127.0.0.1:{port}"
