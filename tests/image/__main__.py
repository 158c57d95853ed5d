"""`make image`."""

import argparse
import contextlib
import shutil
import signal
import subprocess
import sys
import tempfile
from pathlib import Path

import httpx

import tests.image
from tests.harness.processes import Process, free_port
from tests.harness.servers import Mongod, NatsServer
from tests.harness.stack import SERVICES, Service
from tests.image.engines import CONFIG_FOLDER, Buildah, Docker
from tests.local.support import ROOT, remove_metapod

USER_ID = "10001"
TOKEN = "token-for-the-image-check"


def main():
    parser = argparse.ArgumentParser("python -m tests.image", description=tests.image.__doc__)
    parser.add_argument("--engine", choices=("docker", "buildah"), help="Docker, if its engine answers")
    parser.add_argument("--stand-in", action="store_true", help="with buildah, do not try to pull the base image")
    options = parser.parse_args()
    # Unwinds like Ctrl-C, so that no server is left behind.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with_docker = options.engine == "docker" or (options.engine is None and Docker.is_available())
    needed = ["docker"] if with_docker else ["buildah", "mmdebstrap"]
    if missing := [program for program in needed if not shutil.which(program)]:
        sys.exit(f"Start a Docker engine, or install {' and '.join(missing)}.")

    with tempfile.TemporaryDirectory(prefix="sayso-image-") as scratch:
        engine = Docker() if with_docker else Buildah(Path(scratch), options.stand_in)
        built_with = engine.build()
        check(engine, Path(scratch))
    print(f"Built with {built_with}. From the image, as user {USER_ID}, the four services completed a task.")


def check(engine, folder):
    """With the sample configuration of docker-compose.yml, on this machine's `mongod` and `nats-server`."""
    settings, api_port = folder / "config", free_port()
    shutil.copytree(ROOT / "deploy/config", settings)
    config = settings / "sayso.toml"
    config.write_text(config.read_text().replace("demo-api:8080", f"127.0.0.1:{api_port}"))
    user = subprocess.check_output(engine.command(settings, {}, "id", "-u"), text=True).strip()
    assert user == USER_ID, f"the image runs as user {user}"

    with contextlib.ExitStack() as cleanup:

        def start(process):
            # SIGTERM, which an engine passes on. Killing its client would leave the container running.
            cleanup.callback(lambda: process.running and process.terminate())
            return process.start()

        demo = engine.command(settings, {}, "python", "-m", "sayso_cli.demo", "127.0.0.1", api_port)
        mongod, nats, _ = [
            start(server).wait()
            for server in (Mongod(folder), NatsServer(folder), Process(demo, folder / "demo.log", api_port))
        ]
        variables = {"SAYSO_MONGO_URL": mongod.url, "SAYSO_NATS_URL": nats.url, "ADMIN_TOKEN": TOKEN}
        services = {}
        for name in SERVICES:
            port = free_port()
            arguments = ["serve", name, "--config", f"{CONFIG_FOLDER}/sayso.toml", "--port", port]
            command = engine.command(settings, variables, None, *arguments)
            services[name] = start(Service(command, folder / f"{name}.log", port, variables)).wait()

        remove_metapod(f"http://127.0.0.1:{services['query-api'].port}", TOKEN)
        watchlist = httpx.get(f"http://127.0.0.1:{api_port}/watchlist", trust_env=False).raise_for_status()
        assert "Metapod" not in watchlist.text
        assert "<html" in services["query-api"].get("/").text, "the image lacks the inbox"


if __name__ == "__main__":
    main()
