"""Finding and fetching the servers. Nothing here leaves the machine."""

import hashlib
import shutil
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from sayso.errors import SaysoError
from sayso_cli.local import binaries
from tests.harness.processes import free_port

SYSTEM_TOOLS = "/usr/bin:/bin"


def write_program(path, script="echo v1"):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(f"#!/bin/sh\n{script}\n")
    path.chmod(0o755)
    return path


@pytest.fixture(autouse=True)
def bare_machine(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path / "bin"))
    monkeypatch.setattr(binaries, "SYSTEM_PROGRAMS", str(tmp_path / "sbin"))
    monkeypatch.setattr(binaries, "user_cache_path", lambda name: tmp_path / "cache")


@pytest.fixture
def fetches(monkeypatch):
    """Stands in for conda-forge. Each entry that the test adds is the script of one fetch, or what it raises."""
    scripts = []

    def fetch(package, prefix, scratch, lock):
        script = scripts.pop(0)
        write_program(prefix / "bin" / "mongod", script)
        time.sleep(0.1)
        if isinstance(script, BaseException):
            raise script

    monkeypatch.setattr(binaries, "_from_conda", fetch)
    return scripts


@pytest.mark.parametrize("folder", ["bin", "sbin"])
def test_an_installed_program_is_used(tmp_path, folder):
    installed = write_program(tmp_path / folder / "nats-server")
    assert binaries.locate("nats-server") == installed


def test_callers_at_the_same_time_share_one_fetch(fetches):
    fetches += ["echo first", "echo second"]
    with ThreadPoolExecutor() as pool:
        (path,) = set(pool.map(binaries.locate, ["mongod"] * 4))
    assert "first" in path.read_text()
    assert fetches == ["echo second"]


def test_an_interrupted_or_broken_fetch_is_not_kept(fetches):
    fetches += [KeyboardInterrupt(), "echo missing library >&2; exit 127", "echo whole"]
    with pytest.raises(KeyboardInterrupt):
        binaries.locate("mongod")
    with pytest.raises(SaysoError, match="missing library"):
        binaries.locate("mongod")
    assert "whole" in binaries.locate("mongod").read_text()


def test_with_no_network_the_error_says_what_to_install(monkeypatch):
    for name in ("https_proxy", "HTTPS_PROXY"):
        monkeypatch.setenv(name, f"http://127.0.0.1:{free_port()}")
    for name in ("no_proxy", "NO_PROXY"):
        monkeypatch.delenv(name, raising=False)
    with pytest.raises(SaysoError, match=r"(?s)conda-forge: .+Install MongoDB.+SAYSO_MONGO_URL"):
        binaries.locate("mongod")


@pytest.mark.skipif(
    not shutil.which("apt-get") or shutil.which("nats-server", path=SYSTEM_TOOLS),
    reason="needs apt-get, and no nats-server beside it",
)
def test_apt_supplies_nats_even_with_no_package_lists(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", SYSTEM_TOOLS)
    control = "Package: nats-server\nVersion: 1\nArchitecture: all\nMaintainer: tests\nDescription: stand-in\n"
    write_program(tmp_path / "package/usr/sbin/nats-server", "echo from apt")
    (tmp_path / "package/DEBIAN").mkdir()
    (tmp_path / "package/DEBIAN").chmod(0o755)
    (tmp_path / "package/DEBIAN/control").write_text(control)
    subprocess.run(["dpkg-deb", "--build", "package", "n.deb"], cwd=tmp_path, check=True)
    archive = (tmp_path / "n.deb").read_bytes()
    (tmp_path / "Packages").write_text(
        f"{control}Filename: ./n.deb\nSize: {len(archive)}\nSHA256: {hashlib.sha256(archive).hexdigest()}\n"
    )
    (tmp_path / "empty").mkdir()
    (tmp_path / "sources.list").write_text(f"deb [trusted=yes] copy:{tmp_path} ./\n")
    (tmp_path / "apt.conf").write_text(
        f'Dir::Etc "{tmp_path}"; Dir::State::Lists "{tmp_path}/empty"; Dir::State::status "/dev/null";\n'
        f'Dir::Cache "{tmp_path}/empty";\n'
    )
    monkeypatch.setenv("APT_CONFIG", str(tmp_path / "apt.conf"))

    def absent(*arguments):
        raise binaries._FetchError("not in this channel")

    monkeypatch.setattr(binaries, "_from_conda", absent)
    assert subprocess.check_output([binaries.locate("nats-server")]) == b"from apt\n"
    assert not list((tmp_path / "empty").glob("*Packages*"))
