"""deploy/compose.cluster.yml, checked without a container engine."""

import contextlib
import json
import os
import re
import shutil
import subprocess
import sys
from collections import defaultdict

import pytest
from pymongo import MongoClient

from sayso_cli.local.binaries import locate
from tests.harness.client import Client
from tests.harness.processes import Process, eventually, free_port
from tests.harness.stack import SERVICES, Service
from tests.local.support import ROOT, environment, remove_metapod

pytestmark = pytest.mark.full

NATS, MONGODB = ["nats", "nats-2", "nats-3"], ["mongodb", "mongodb-2", "mongodb-3"]


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    folder = tmp_path_factory.mktemp("project")
    shutil.copy(ROOT / "docker-compose.yml", folder)
    shutil.copytree(ROOT / "deploy", folder / "deploy", ignore=shutil.ignore_patterns("secrets"))
    subprocess.check_output([sys.executable, "-m", "sayso_cli.local.compose"], cwd=folder)
    return folder


@pytest.fixture(scope="module")
def containers(project):
    files = ["-f", "docker-compose.yml", "-f", "deploy/compose.cluster.yml"]
    command = [locate("docker-compose"), *files, "config", "--format", "json"]
    return json.loads(subprocess.check_output(command, cwd=project, env=environment()))["services"]


def test_each_server_has_its_own_volume_and_each_service_knows_them_all(containers):
    volumes = [volume for name in NATS + MONGODB for volume in containers[name]["volumes"]]
    assert sorted(volume["source"] for volume in volumes if volume["type"] == "volume") == sorted(NATS + MONGODB)
    assert [name for name, container in containers.items() if "ports" in container] == ["query-api"]
    assert {containers[name]["environment"]["GLIBC_TUNABLES"] for name in MONGODB} == {"glibc.pthread.rseq=1"}
    for name in SERVICES:
        variables = containers[name]["environment"]
        assert re.findall(r"nats://sayso\.([\w-]+):\w+@([\w-]+):4222", variables["SAYSO_NATS_URL"]) == [
            (name, host) for host in NATS
        ]
        assert re.findall(r"([\w-]+):27017", variables["SAYSO_MONGO_URL"]) == MONGODB
        assert variables["SAYSO_NATS_REPLICAS"] == "3"


class Loopback:
    """Runs a container's command and environment as they are, but for addresses and paths."""

    def __init__(self, project, containers, cleanup):
        self.project, self.containers, self.cleanup = project, containers, cleanup
        self.ports = defaultdict(free_port)

    def translate(self, name, text):
        for volume in self.containers[name].get("volumes", []):
            if text.startswith(volume["target"]):
                return text.replace(volume["target"], str(self.project / volume["source"]), 1)
        text = re.sub(r"0\.0\.0\.0:", f"{name}:", text).replace("0.0.0.0", "127.0.0.1")
        text = re.sub(r"([\w-]+):(\d{4,5})\b", lambda found: f"127.0.0.1:{self.ports[found[1], found[2]]}", text)
        if text == "/tmp/key":
            return str(self.project / "key")
        return str(self.ports[name, text]) if text.isdigit() and len(text) == 4 else text

    def start(self, name, port, *program, more=(), kind=Process):
        container = self.containers[name]
        words = [self.translate(name, word) for word in container["command"] if word != "mongod"]
        variables = {key: self.translate(name, value) for key, value in container.get("environment", {}).items()}
        process = kind([*program, *words, *more], self.project / f"{name}.log", self.ports[name, port], variables)
        self.cleanup.callback(process.kill)
        return process.start()

    def start_mongodb(self):
        variables = self.containers["mongodb"]["environment"]
        (self.project / "key").touch(0o600)
        (self.project / "key").write_text(variables["MONGO_REPLICA_KEY"])
        # As the image does: a server on its own creates the users, and stops.
        port = free_port()
        for name in MONGODB:
            (self.project / name).mkdir()
        alone = Process(
            [locate("mongod"), "--dbpath", self.project / "mongodb", "--port", port], self.project / "init.log", port
        )
        self.cleanup.callback(alone.kill)
        with MongoClient("127.0.0.1", alone.start().wait().port) as client:
            client.admin.command("createUser", "root", pwd=variables["MONGO_INITDB_ROOT_PASSWORD"], roles=["root"])
            client.sayso.command("createUser", "sayso", pwd=variables["MONGO_PASSWORD"], roles=["readWrite"])
        alone.terminate()
        for name in MONGODB:
            more = ["--dbpath", self.project / name, "--port", self.ports[name, "27017"], "--nounixsocket"]
            self.start(name, "27017", locate("mongod"), more=more).wait()
        for _ in range(2):
            joining = self.start("replica-set", "none", sys.executable, self.project / "deploy/replica_set.py")
            assert joining.child.wait(120) == 0, joining.output()


@pytest.mark.timeout(600)
@pytest.mark.skipif(not os.environ.get("SAYSO_TEST_CLUSTER"), reason="starts six servers; set SAYSO_TEST_CLUSTER=1")
def test_the_containers_commands_work_together_as_processes_and_outlive_a_server(project, containers):
    with contextlib.ExitStack() as cleanup:
        host = Loopback(project, containers, cleanup)
        config = project / "deploy/config/sayso.toml"
        config.write_text(host.translate("demo-api", config.read_text()))
        demo = host.start("demo-api", "8080", sys.executable, "-m", "sayso_cli.demo")
        servers = [host.start(name, "4222", locate("nats-server"), more=["--addr", "127.0.0.1"]) for name in NATS]
        host.start_mongodb()
        demo.wait()
        services = [host.start(name, "8000", sys.executable, "-m", "sayso_cli", kind=Service) for name in SERVICES]
        for service in services:
            service.wait()

        servers[0].kill()
        url, token = f"http://127.0.0.1:{services[-1].port}", containers["query-api"]["environment"]["ADMIN_TOKEN"]
        eventually(lambda: Client(url, token).http.post("/api/v3/chat", json={"message": "no"}).status_code == 200)
        remove_metapod(url, token)
