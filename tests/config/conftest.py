import json
import socket
import sys

import pytest

from sayso_cli.main import main

READ = {"get": {"responses": {}}}
ID = [{"name": "id", "in": "path", "required": True, "schema": {"type": "integer"}}]


@pytest.fixture
def sayso(tmp_path, monkeypatch, capsys):
    """Runs a command in an empty folder. Gives its exit code and all that it printed."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("SAYSO_CONFIG", raising=False)

    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["sayso", *map(str, arguments)])
        with pytest.raises(SystemExit) as ended:
            main()
        code = ended.value.code
        return (1, code) if isinstance(code, str) else (code, capsys.readouterr().out)

    return run


@pytest.fixture
def listener():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        yield listener


@pytest.fixture
def url(listener):
    return f"http://127.0.0.1:{listener.getsockname()[1]}/v1"


@pytest.fixture
def document(tmp_path, url):
    def write(schemes=(), **more):
        content = {
            "openapi": "3.0.0",
            "info": {"title": "The Café API"},
            "servers": [{"url": url}],
            "paths": {"/cups": READ, "/cups/{id}": {"parameters": ID, "delete": {"responses": {}}}},
            "components": {"securitySchemes": {f"way{n}": scheme for n, scheme in enumerate(schemes)}},
        }
        (tmp_path / "doc.json").write_text(json.dumps(content | more))
        return "doc.json"

    return write
