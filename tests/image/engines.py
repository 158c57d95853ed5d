"""Two ways to build the image and run a command in it. Both use the host's network."""

import json
import shutil
import subprocess
import sys

from tests.harness.data import ROOT

IMAGE = "sayso"
BASE = (ROOT / "Dockerfile").read_text().split()[1]
CONFIG_FOLDER = "/etc/sayso"


def _output(*command):
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout.strip()


def _options(config_folder, variables):
    """With the variables' values, since buildah 1.28 does not take them from its own environment."""
    settings = (f"--env={name}={value}" for name, value in variables.items())
    return ["--volume", f"{config_folder}:{CONFIG_FOLDER}:ro", *settings]


class Docker:
    @staticmethod
    def is_available():
        return bool(shutil.which("docker")) and subprocess.run(["docker", "info"], capture_output=True).returncode == 0

    def build(self):
        subprocess.run(["docker", "build", "--tag", IMAGE, ROOT], check=True)
        return f"Docker on {BASE}"

    def command(self, config_folder, variables, program, *arguments):
        """Confined as docker-compose.yml confines it. With no `program`, the image's entry point runs."""
        confined = ["--read-only", "--tmpfs=/tmp", "--cap-drop=ALL", "--security-opt=no-new-privileges:true"]
        options = [*confined, *_options(config_folder, variables), *([f"--entrypoint={program}"] if program else [])]
        return ["docker", "run", "--rm", "--init", "--network=host", *options, IMAGE, *arguments]


class Buildah:
    """Needs no daemon, but root. Its images are kept in `folder`, so a stand-in base is never mistaken for the real."""

    def __init__(self, folder, stand_in):
        self._folder, self._stand_in = folder, stand_in
        self._buildah = ["buildah", "--root", folder / "images", "--runroot", folder / "run", "--storage-driver=vfs"]

    def build(self):
        pulled = not self._stand_in and subprocess.run([*self._buildah, "pull", _qualified(BASE)]).returncode == 0
        if not pulled:
            self._make_stand_in()
        options = ["--isolation=chroot", "--pull-never", *self._pip_settings()]
        subprocess.run([*self._buildah, "bud", *options, "--tag", IMAGE, ROOT], check=True)
        self._container = _output(*self._buildah, "from", "--pull-never", IMAGE)
        described = json.loads(_output(*self._buildah, "inspect", "--type=image", IMAGE))
        self._entry_point = described["OCIv1"]["config"]["Entrypoint"]
        return f"buildah on {BASE if pulled else f'a stand-in for {BASE}'}"

    def command(self, config_folder, variables, program, *arguments):
        options = ["--isolation=chroot", *_options(config_folder, variables)]
        start = [program] if program else self._entry_point
        return [*self._buildah, "run", *options, self._container, "--", *start, *arguments]

    def _make_stand_in(self):
        """The same Debian release with its own Python, for a machine that reaches no image registry."""
        print(f"Making a stand-in for {BASE} with mmdebstrap.", flush=True)
        archive, release = self._folder / "base.tar", BASE.rpartition("-")[2]
        packages = "--include=python3-venv,python-is-python3,ca-certificates"
        subprocess.run(["mmdebstrap", "--quiet", "--variant=minbase", packages, release, archive], check=True)
        container = _output(*self._buildah, "from", "scratch")
        _output(*self._buildah, "add", container, archive, "/")
        _output(*self._buildah, "config", "--env=PATH=/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin", container)
        _output(*self._buildah, "commit", "--rm", container, _qualified(BASE))

    def _pip_settings(self):
        """Lends the build this machine's package index and certificates, and leaves neither in the image."""
        listed = _output(sys.executable, "-m", "pip", "config", "list").splitlines()
        settings = {
            name.rpartition(".")[2]: value.strip("'") for name, _, value in (line.partition("=") for line in listed)
        }
        lines, mounts = ["[global]"], {self._folder / "pip.conf": "/etc/pip.conf"}
        if "index-url" in settings:
            lines.append(f"index-url = {settings['index-url']}")
        if "cert" in settings:
            lines.append("cert = /etc/pip-ca.pem")
            mounts[settings["cert"]] = "/etc/pip-ca.pem"
        (self._folder / "pip.conf").write_text("\n".join(lines) + "\n")
        return [f"--volume={source}:{target}:ro" for source, target in mounts.items()]


def _qualified(name):
    return f"docker.io/library/{name}"
