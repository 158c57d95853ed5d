"""A routine on a real Gitea, and then the same plan saved as a routine of its own."""

import pytest

from tests.harness.gitea import running_gitea
from tests.routines.support import catalog, load

pytestmark = pytest.mark.full

ROUTINES = """
arazzo: 1.0.1
sourceDescriptions: [{name: gitea}]
workflows:
  - workflowId: start-release
    x-sayso-phrases: ["start release {version} of {repo}"]
    inputs:
      required: [version, repo]
      properties: {version: {type: string}, repo: {type: string}, owner: {type: string, default: ada}}
    parameters:
      - {name: owner, in: path, value: $inputs.owner}
      - {name: repo, in: path, value: $inputs.repo}
    steps:
      - stepId: not-yet-released
        operationId: repoGetReleaseByTag
        parameters: [{name: tag, in: path, value: $inputs.version}]
        successCriteria: [{condition: $statusCode == 404}]
      - stepId: milestone
        operationId: issueCreateMilestone
        requestBody: {payload: {title: $inputs.version}}
        outputs: {id: "$response.body#/id"}
      - stepId: checklist
        operationId: issueCreateIssue
        requestBody: {payload: {title: "Release {$inputs.version}", milestone: $steps.milestone.outputs.id}}
        successCriteria: [{condition: "$response.body#/milestone/title == $inputs.version"}]
        outputs: {number: "$response.body#/number"}
      - stepId: pin
        operationId: pinIssue
        parameters: [{name: index, in: path, value: $steps.checklist.outputs.number}]
"""


def test_a_release_is_started_once(make_stack, tmp_path):
    (tmp_path / "routines.yaml").write_text(ROUTINES)
    with running_gitea(tmp_path) as gitea:
        config = f"""
            routines.files = ["{tmp_path}/routines.yaml"]
            [apis.gitea]
            spec = "{gitea.spec_url}"
            base_url = "{gitea.base_url}"
            headers = {{ Authorization = "token ${{GITEA_TOKEN}}" }}
            preview = true
        """
        client = make_stack(config, env={"GITEA_TOKEN": gitea.token}).client
        turn = client.chat("website", client.chat("Start release v2.1 beta"))
        assert client.approve(turn)["state"] == "done"
        pinned = {"title": "Release v2.1 beta", "milestone": {"title": "v2.1 beta"}}
        assert gitea.holds({"get": "/repos/ada/website/issues/pinned", "has": [pinned]})

        released = client.chat("start release v0.9 of website")
        assert "does not meet the criterion" in client.approve(released)["reply"]
        assert client.step_statuses(released["plan_id"])[:2] == ["failed", "skipped"]

        saved = client.http.get(f"/api/v3/plans/{turn['plan_id']}/routine").text
        routines = load(saved, catalog("gitea", gitea.spec_url))
    again = routines.plan(*routines.by_id, {}).steps
    assert again[2].criteria[0].condition == "$response.body#/milestone/title == 'v2.1 beta'"
    fields = ("path", "path_params", "body")
    assert [step.model_dump(include=set(fields)) for step in again] == [
        {name: step[name] for name in fields} for step in turn["proposal"]["steps"]
    ]
