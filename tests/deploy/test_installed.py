"""`sayso demo`, installed away from the checkout. The dependencies are borrowed from this environment."""

import subprocess
import sys
import sysconfig

import pytest

from tests.local.support import ROOT, environment

pytestmark = pytest.mark.full

OFFLINE = ["--quiet", "--no-index", "--no-deps", "--no-build-isolation"]


def wheel(folder):
    subprocess.run([sys.executable, "-m", "pip", "wheel", *OFFLINE, "--wheel-dir", folder, ROOT], check=True)
    return next(folder.glob("sayso-*.whl"))


def repository(folder):
    if not (ROOT / ".git").exists():
        pytest.skip("this copy of the project is not a git repository")
    return f"git+{ROOT.as_uri()}"


@pytest.mark.parametrize("source", [wheel, repository])
def test_the_demo_works_once_installed(source, tmp_path):
    venv = tmp_path / "venv"
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", venv], check=True)
    # A path named in a .pth file has its own .pth files ignored, so the checkout stays out of reach.
    (next(venv.glob("lib/*/site-packages")) / "borrowed.pth").write_text(sysconfig.get_path("purelib"))
    install = [venv / "bin/python", "-m", "pip", "install", *OFFLINE, "--ignore-installed", source(tmp_path)]
    subprocess.run(install, cwd=tmp_path, check=True)
    where = subprocess.check_output([venv / "bin/python", "-c", "import sayso; print(sayso.__file__)"], cwd=tmp_path)
    assert where.decode().startswith(str(venv))

    (tmp_path / "temporary").mkdir()
    demo = subprocess.run(
        [venv / "bin/sayso", "demo"],
        input="Remove Metapod from my watchlist\napprove\napprove\nundo\napprove\n",
        # The demo has servers of its own, whatever the environment names.
        env=environment(TMPDIR=str(tmp_path / "temporary"), SAYSO_MONGO_URL="not-an-address"),
        cwd=tmp_path,
        capture_output=True,
        text=True,
    )
    assert demo.returncode == 0, demo.stderr
    _, _, after_lookup = demo.stdout.partition("POST /pokemon/search")
    _, _, after_removal = after_lookup.partition("DELETE /watchlist/11")
    assert "bug" in after_removal  # Metapod's type, which only the API's reply holds.
    assert "Create new watchlist entry, Metapod" in after_removal.rpartition("Done")[2]
    assert "http://127.0.0.1:" in demo.stdout
    assert not list((tmp_path / "temporary").iterdir())
