"""Sayso in front of a real Gitea, knowing only the document that Gitea serves."""

import pytest

from tests.harness.gitea import running_gitea, tasks

pytestmark = pytest.mark.full

WRITES = [task for task in tasks() if "reference" in task]


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with running_gitea(tmp_path_factory.mktemp("gitea")) as gitea:
        yield gitea


@pytest.fixture
def gitea(server):
    server.reset()
    return server


@pytest.fixture(scope="module")
def client(server, make_module_stack):
    config = f"""
        [apis.gitea]
        spec = "{server.spec_url}"
        base_url = "{server.base_url}"
        headers = {{ Authorization = "token ${{GITEA_TOKEN}}" }}
    """
    return make_module_stack(config, replicas={"planner": 0}, env={"GITEA_TOKEN": server.token}).client


@pytest.mark.parametrize("task", WRITES, ids=lambda task: task["request"])
def test_a_task_changes_gitea_once_it_is_approved(gitea, client, task):
    turn = client.submit(*task["reference"], description=task["request"])
    assert turn["state"] == "awaiting_approval"
    assert not gitea.holds(task["check"])
    turn = client.approve(turn)
    assert turn["state"] == "done", turn["reply"]
    assert gitea.holds(task["check"])


@pytest.mark.parametrize(("things", "count"), [("issues", "5 items on 3 pages."), ("labels", "5 items.")])
def test_a_list_is_read_to_its_end(gitea, client, things, count):
    """Gitea pages its issues by Link header, and ignores the size of a page of labels."""
    step = {"method": "GET", "path": f"/repos/ada/website/{things}", "query": {"limit": 2}}
    assert count in client.approve(client.submit(step))["reply"]


def test_a_step_uses_the_id_that_an_earlier_one_was_given(gitea, client):
    milestone = {"method": "POST", "path": "/repos/ada/website/milestones", "body": {"title": "v4"}}
    issue = {
        "method": "PATCH",
        "path": "/repos/ada/website/issues/1",
        "body": {"milestone": {"$step": 1, "$pointer": "/id"}},
    }
    assert client.approve(client.submit(milestone, issue))["state"] == "done"
    assert gitea.holds({"get": "/repos/ada/website/issues/1", "has": {"milestone": {"title": "v4"}}})


def test_a_refusal_is_shown_in_giteas_words(gitea, client):
    turn = client.approve(client.submit({"method": "POST", "path": "/user/repos", "body": {"name": "website"}}))
    assert turn["state"] == "awaiting_help"
    assert "409" in turn["reply"]
    assert "already exists" in turn["reply"]
