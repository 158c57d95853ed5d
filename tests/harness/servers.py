"""A real `mongod` and `nats-server`."""

from sayso_cli.local.binaries import locate
from tests.harness.hosts import LOOPBACK
from tests.harness.processes import Process, free_port


class Mongod(Process):
    def __init__(self, folder, *options, host=LOOPBACK):
        port, data = free_port(), folder / "mongo"
        data.mkdir(parents=True, exist_ok=True)
        command = [locate("mongod"), "--dbpath", data, "--bind_ip", host.address, "--port", port, "--nounixsocket"]
        super().__init__([*command, "--wiredTigerCacheSizeGB", "1", *options], folder / "mongod.log", port, host=host)
        self.url = f"mongodb://{host.address}:{port}"


class NatsServer(Process):
    def __init__(self, folder, *options, host=LOOPBACK):
        port = free_port()
        folder.mkdir(parents=True, exist_ok=True)
        command = [locate("nats-server"), "-js", "-sd", folder / "nats", "-a", host.address, "-p", port, *options]
        super().__init__(command, folder / "nats-server.log", port, host=host)
        self.url = f"nats://{host.address}:{port}"
