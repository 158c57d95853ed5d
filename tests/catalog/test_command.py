"""`sayso operations`."""

import json
import subprocess
import sys

from tests.catalog.support import openapi, write


def run(folder, *arguments):
    write(folder, openapi({"/a": {"get": {"summary": "List\n\x1b[2Jall"}, "put": "soon"}}))
    write(folder, '[apis.shop]\nspec = "openapi.json"\n', "sayso.toml")
    command = [sys.executable, "-m", "sayso_cli", "operations", "--config", folder / "sayso.toml", *arguments]
    return subprocess.run(command, capture_output=True, text=True, check=True)


def test_json_goes_to_stdout_and_warnings_to_stderr(tmp_path):
    result = run(tmp_path, "--json")
    (listed,) = json.loads(result.stdout)
    assert {"api": "shop", "method": "GET", "path": "/a", "write": False}.items() <= listed.items()
    assert "warning: shop: PUT /a: left out" in result.stderr


def test_the_list_keeps_a_document_s_text_harmless(tmp_path):
    assert run(tmp_path).stdout.splitlines()[1] == "  read  GET     /a  List \\u001b[2Jall"
