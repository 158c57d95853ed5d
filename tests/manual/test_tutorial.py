"""The tutorial, followed as it is written, on a real Gitea."""

import os
import re

import pytest

from tests.harness.data import ROOT
from tests.harness.forking import run_sayso
from tests.harness.gitea import running_gitea

pytestmark = pytest.mark.full

PAGE = (ROOT / "docs/tutorial.md").read_text()


def test_each_command_and_message_gets_the_answer_shown(tmp_path, make_stack):
    with running_gitea(tmp_path / "gitea") as gitea:
        page, login = PAGE.replace("http://127.0.0.1:3000", gitea.url), {"GITEA_TOKEN": gitea.token}
        console = page.split("```console\n")[1].partition("```")[0]
        for command, shown in re.findall(r"(?m)^\$ sayso (.*)\n((?:[^$].*\n)*)", console):
            ran = run_sayso(*command.split(), cwd=tmp_path, env=os.environ | (login if command == "check" else {}))
            assert re.fullmatch(".*".join(map(re.escape, shown.split("..."))), ran.stdout), ran.stdout

        rules = page.split("```toml\n")[1].partition("```")[0]
        client = make_stack(f"{(tmp_path / 'sayso.toml').read_text()}\n{rules}", env=login).client
        rows, turn = re.findall(r"(?m)^\| `(.+?)` \| `(.+?)` \|", page), None
        for message, expected in rows:
            turn = client.chat(message, turn)
            assert expected in turn["reply"], message
        assert len(rows) > 10
        assert gitea.holds({"get": "/repos/ada/handbook/issues/1", "has": {"state": "open"}})
