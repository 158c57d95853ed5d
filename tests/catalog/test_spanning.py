"""Path values that keep their slashes."""

import pytest

from sayso.config.approval import Rule
from sayso.errors import StepError
from sayso.model.steps import Step, replace_references
from sayso.policy.rules import applies
from tests.catalog.support import BASE, catalog_of, checked, openapi, parameter, refusal, sent, taking

UNKNOWN = {"$step": 1, "$pointer": "/name"}


@pytest.fixture
def catalog(tmp_path):
    key = taking(parameter("key", "path", **{"x-multi-segment": True}))
    paths = {
        "/first": {"get": {}},
        "/files/{key}": {"delete": key},
        "/files/{key}/lock": {"delete": key},
        "/files/all/{kind}": {"delete": {}},
        "/jobs/{+name}:cancel": {"post": {}},
    }
    return catalog_of(tmp_path, openapi(paths))


def deletion(catalog, key):
    steps = [Step(method="GET", path="/first"), Step(method="DELETE", path="/files/{key}", path_params={"key": key})]
    return catalog.check(steps)[1]


@pytest.mark.parametrize(
    ("path", "marks", "text"),
    [
        ("/f/{+k}", {}, "a/b%20c%3F%25"),
        ("/f/{k+}", {}, "a/b%20c%3F%25"),
        ("/f/{k}", {"x-ms-skip-url-encoding": True}, "a/b%20c%3F%25"),
        ("/f/{k}", {"x-multi-segment": True}, "a/b%20c%3F%25"),
        ("/f/{k}", {"allowReserved": True}, "a/b%20c%3F%25"),
        ("/f/{k}", {}, "a%2Fb%20c%3F%25"),
    ],
)
def test_only_a_marked_value_keeps_its_slashes(tmp_path, path, marks, text):
    catalog = catalog_of(tmp_path, openapi({path: {"get": taking(parameter("k", "path", **marks))}}))
    assert sent(catalog, "GET", path, path_params={"k": "a/b c?%"}).url == f"{BASE}/f/{text}"
    assert checked(catalog, "GET", f"/f/{text}").path_params == {"k": "a/b c?%"}


def test_a_concrete_path_becomes_the_most_specific_template(catalog):
    call = checked(catalog, "DELETE", "/files/a/b/lock")
    assert (call.path, call.path_params) == ("/files/{key}/lock", {"key": "a/b"})
    assert checked(catalog, "POST", "/jobs/a/b:cancel").path_params == {"name": "a/b"}


@pytest.mark.parametrize("key", ["../x", "a/../x", "a/.", "a/..;x/b", "/a", "a/", "a//b", "a/b/lock", "all/logs"])
def test_a_value_cannot_reach_another_endpoint(catalog, key):
    assert refusal(catalog, "DELETE", "/files/{key}", path_params={"key": key}).startswith("path_params.key: ")
    with pytest.raises(StepError, match=r"path_params\.key"):
        catalog.recheck(replace_references(deletion(catalog, UNKNOWN), lambda _: key))


def test_the_target_says_that_a_reference_may_span(catalog):
    assert deletion(catalog, UNKNOWN).target == "/files/{+step 1: /name}"


@pytest.mark.parametrize("key", ["prod/db/main", UNKNOWN])
@pytest.mark.parametrize("pattern", ["/files/{key}", "/files/{+key}", "/files/prod/*", "/files/prod/db/main"])
def test_a_denial_cannot_be_slipped_past(catalog, key, pattern):
    assert applies(Rule(match=f"DELETE {pattern}", deny=True), deletion(catalog, key))
    assert not applies(Rule(match="DELETE /other/*", deny=True), deletion(catalog, key))


@pytest.mark.parametrize(
    ("key", "pattern", "approved"),
    [
        ("tmp/a/b", "/files/tmp/*", True),
        ("a", "/files/{key}", True),
        ("a/b", "/files/{key}", False),
        (UNKNOWN, "/files/*", True),
        (UNKNOWN, "/files/{key}", False),
        (UNKNOWN, "/files/tmp/*", False),
    ],
)
def test_a_rule_approves_only_what_it_matches_for_certain(catalog, key, pattern, approved):
    assert applies(Rule(match=f"DELETE {pattern}", approvals=0), deletion(catalog, key)) == approved
