"""Public documents and labelled requests that are kept outside the repository."""

import os
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
DATA = Path(os.environ.get("SAYSO_TEST_DATA") or ROOT.parent / "shared")


def shared_file(name):
    path = DATA / name
    if not path.exists():
        pytest.skip(f"{name} is third-party data: put it in ../shared, or set SAYSO_TEST_DATA")
    return path
