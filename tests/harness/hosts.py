"""Where a process runs: on loopback, or in a network namespace that can be cut off."""

import contextlib
import os
import subprocess
from dataclasses import dataclass

# Of the bridge, and so of whatever runs outside the namespaces.
GATEWAY = "10.77.0.1"
_BRIDGE = "sayso"
_SUBNETS = {"server": "10.77.1", "service": "10.77.2"}


@dataclass(frozen=True)
class Host:
    address: str = "127.0.0.1"
    namespace: str = ""

    def wrap(self, command):
        return ["ip", "netns", "exec", self.namespace, *command] if self.namespace else command


LOOPBACK = Host()


def _ip(*words):
    subprocess.run(["ip", *words], check=True)


class Network:
    """Namespaces on one bridge. Make it under `unshare --net`, so that the machine's own network is left alone."""

    def __init__(self):
        self._hosts = []

    def __enter__(self):
        _ip("link", "set", "lo", "up")
        _ip("link", "add", _BRIDGE, "address", "02:00:0a:4d:00:01", "up", "type", "bridge")
        _ip("address", "add", f"{GATEWAY}/16", "dev", _BRIDGE)
        return self

    def __exit__(self, *_):
        for host in self._hosts:
            with contextlib.suppress(subprocess.CalledProcessError):
                _ip("netns", "delete", host.namespace)

    def add(self, kind):
        """A new host for a `server` or a `service`."""
        number = len(self._hosts) + 1
        host = Host(f"{_SUBNETS[kind]}.{number}", f"sayso{os.getpid()}-{number}")
        _ip("netns", "add", host.namespace)
        self._hosts.append(host)
        _ip(
            "link", "add", _port(host), "up", "master", _BRIDGE, "type", "veth", "peer", "eth0", "netns", host.namespace
        )
        _ip("-n", host.namespace, "address", "add", f"{host.address}/16", "dev", "eth0")
        for device in ("lo", "eth0"):
            _ip("-n", host.namespace, "link", "set", device, "up")
        return host


def set_connected(host, connected):
    """A server is cut off from everyone. A service is cut off from the servers, and can still call its APIs."""
    if host.address.startswith(_SUBNETS["server"]):
        _ip("link", "set", _port(host), *(["master", _BRIDGE] if connected else ["nomaster"]))
    else:
        _ip("-n", host.namespace, "route", "del" if connected else "add", "blackhole", f"{_SUBNETS['server']}.0/24")


def _port(host):
    return f"veth{host.address.rpartition('.')[2]}"
