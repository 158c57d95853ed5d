"""Which steps are taken, and what a refusal says."""

import pytest

from sayso import limits
from sayso.config.apis import ApiConfig
from sayso.errors import StepError
from sayso.model.steps import PlannedStep, Source, Step, replace_references
from sayso.openapi import Catalog
from tests.catalog.support import (
    BASE,
    INTEGER,
    STRING,
    WAREHOUSE,
    catalog_of,
    checked,
    openapi,
    parameter,
    refusal,
    sent,
    taking,
    with_body,
)

FIRST = {"$step": 1, "$pointer": "/id"}
LOOKUP = Step(method="GET", path="/orders")
ORDER = {"type": "object", "properties": {"count": INTEGER, "note": STRING, "extra": {}}, "required": ["count"]}
FILTERS = taking(
    parameter("ids", "query", {"type": "array", "items": INTEGER}),
    parameter("owner", "query", STRING | {"nullable": True}),
    parameter("any", "query", {"type": "object"}),
    parameter("page", "query", INTEGER),
    parameter("per_page", "query", INTEGER),
    *(parameter(name, "query", required=True) for name in ("key", "tenant")),
    *(parameter(name, "header", required=True) for name in ("X-Key", "X-Org", "Authorization", "Host", "Idem")),
    parameter("X-Site", "header"),
)
DOCUMENT = openapi(
    {
        "/orders": {"get": FILTERS, "post": with_body(ORDER)},
        "/orders/{id}": {"get": taking(parameter("id", "path", INTEGER))},
        "/users/{name}": {"get": {}, "delete": {}},
        "/users/me": {"get": {}},
        "/files/{name}": {"get": {}},
        "/files/{name}.{kind}": {"get": taking(parameter("kind", "path", {"enum": ["diff"]}))},
        "/dots/{a}{b}": {"get": {}},
        "/label/{a}": {"get": taking(parameter("a", "path", style="label"))},
        "/run#a": {"post": {}},
        "/run#b": {"post": {}},
    },
    components={
        "securitySchemes": {
            "a": {"type": "apiKey", "in": "query", "name": "key"},
            "b": {"type": "apiKey", "in": "header", "name": "x-key"},
        }
    },
)


@pytest.fixture(scope="module")
def catalog(tmp_path_factory):
    settings = {"headers": {"x-org": "1"}, "query": {"tenant": "1"}, "idempotency_header": "Idem", "max_pages": 4}
    return catalog_of(tmp_path_factory.mktemp("steps"), DOCUMENT, **settings)


def filled(catalog, value, method, path, **values):
    """The second of two calls, after the first has answered `value`."""
    call = catalog.check([LOOKUP, Step(method=method, path=path, **values)])[1]
    return catalog.recheck(replace_references(call, lambda _: value))


@pytest.mark.parametrize(
    ("path", "template", "path_params", "query"),
    [
        ("/orders/7", "/orders/{id}", {"id": 7}, {}),
        ("/users/a%2Fb", "/users/{name}", {"name": "a/b"}, {}),
        ("/users/007", "/users/{name}", {"name": "007"}, {}),
        ("/users/m%65", "/users/me", {}, {}),
        ("/files/v1.2.diff", "/files/{name}.{kind}", {"name": "v1.2", "kind": "diff"}, {}),
        ("/files/v1.2", "/files/{name}", {"name": "v1.2"}, {}),
        ("/orders?ids=1&ids=2&owner=a+b%2B", "/orders", {}, {"ids": [1, 2], "owner": "a b+"}),
    ],
)
def test_a_concrete_path_becomes_its_template(catalog, path, template, path_params, query):
    call = checked(catalog, "get", path)
    assert (call.api, call.path, call.path_params, call.query) == ("shop", template, path_params, query)
    assert catalog.find(Step(method="GET", path=path)).path == template


@pytest.mark.parametrize(
    ("path", "values", "said"),
    [
        ("/order", {}, "did you mean GET /orders"),
        ("/orders/", {}, "did you mean GET /orders?"),
        ("/v1/orders/7", {}, "did you mean GET /orders/{id}?"),
        ("/users/{login}", {}, "did you mean GET /users/{name}"),
        ("/run#a", {}, "that path takes POST"),
        ("http://127.0.0.1:9/v1/orders", {}, "cannot name a host"),
        ("//127.0.0.1/orders", {}, "cannot name a host"),
        ("/orders/seven", {}, 'path_params.id: must be an integer, not "seven"'),
        ("/orders/7", {"path_params": {"id": 8}}, "path_params.id: differs from 7"),
        ("/orders/{id}", {"path_params": {"id": True}}, "must be an integer"),
        ("/orders/{id}", {"path_params": {"id": 2.0**53}}, "must be an integer"),
        ("/orders/{id}", {"query": {"id": 7}}, "path_params.id: is required"),
        ("/orders", {"path_params": {"owner": "a"}}, "it belongs in query"),
        ("/orders", {"query": {"ownr": "a"}}, "did you mean owner?"),
        ("/orders", {"body": {"a": 1}}, "takes no body"),
        ("/orders", {"headers": {"X-Other": "a"}}, "headers.X-Other: is not a header parameter"),
        ("/orders", {"headers": {"X-Site": "a\r\nHost: b"}}, "line break"),
        ("/orders", {"headers": {"X-Site": "a", "x-site": "b"}}, "given twice"),
        ("/orders", {"query": {"any": {"key": "a"}}}, "would set the query parameter key"),
        ("/orders", {"query": {"any": {"page": "a"}}}, "would set the query parameter page"),
        ("/orders?key=a", {}, "query.key: is a credential"),
        ("/users/%ff", {}, "cannot be read"),
        ("/users/%2e%2e", {}, "another endpoint"),
        ("/users/{name}", {"path_params": {"name": ""}}, "another endpoint"),
        ("/users/{name}", {"path_params": {"name": "."}}, "another endpoint"),
        ("/users/{name}", {"path_params": {"name": "..;x"}}, "another endpoint"),
        ("/dots/{a}{b}", {"path_params": {"a": ".", "b": "."}}, "another endpoint"),
        ("/label/{a}", {"path_params": {"a": "."}}, "another endpoint"),
        ("/users/{name}", {"path_params": {"name": "me"}}, "path_params.name: would make this a call to GET /users/me"),
        ("/files/{name}", {"path_params": {"name": "a.diff"}}, "a call to GET /files/{name}.{kind}"),
    ],
)
def test_refusals(catalog, path, values, said):
    assert said in refusal(catalog, "GET", path, **values)


def test_a_path_that_fits_several_keys_is_refused(catalog):
    assert "/run#a, /run#b" in refusal(catalog, "POST", "/run")


@pytest.mark.parametrize("name", ["Host", "authorization", "Cookie", "X-KEY", "X-Org", "Idem", "Transfer-Encoding"])
def test_reserved_headers(catalog, name):
    said = refusal(catalog, "GET", "/orders", headers={name: "s3cret"})
    assert said.startswith(f"headers.{name}") and "a step cannot set" in said and "s3cret" not in said


def test_what_the_configuration_supplies_is_not_asked_of_a_step(catalog):
    names = [each.name for each in catalog.find(LOOKUP).parameters]
    assert names == ["ids", "owner", "any", "page", "per_page", "X-Site"]


def test_parameters_take_their_declared_type_where_the_text_is_the_same(catalog):
    call = checked(catalog, "GET", "/orders", query={"ids": "3", "owner": 7, "per_page": 5.0}, body={})
    assert (call.query, call.body) == ({"ids": [3], "owner": "7", "per_page": 5}, None)
    assert "must be an integer" in refusal(catalog, "GET", "/orders", query={"page": "03"})
    assert "must be an integer" in refusal(catalog, "POST", "/orders", body={"count": "3"})


def test_empty_optional_parameters_leave_the_call(catalog):
    assert checked(catalog, "GET", "/orders", query={"ids": [], "owner": None}).query == {}


def test_writes_and_pages(catalog, tmp_path):
    assert (checked(catalog, "GET", "/orders").write, checked(catalog, "DELETE", "/users/me").write) == (False, True)
    pages = [checked(catalog, "GET", path).max_pages for path in ("/orders", "/orders?per_page=5", "/orders?page=2")]
    assert pages == [4, 4, 1]
    assert checked(catalog, "DELETE", "/users/a").max_pages == 1
    assert not checked(
        catalog_of(tmp_path, DOCUMENT, read_only=["post  /orders"]), "POST", "/orders", body={"count": 1}
    ).write


def test_sources_are_kept(catalog):
    sources = {"/path_params/id": Source(kind="request", note="yours")}
    step = PlannedStep(method="GET", path="/orders/{id}", path_params={"id": 7}, sources=sources, description="Look")
    assert catalog.check([step])[0].as_step() == step.model_copy(update={"api": "shop"})


def test_several_apis():
    both = Catalog({name: ApiConfig(spec=str(WAREHOUSE), base_url=f"{BASE}/{name}/") for name in ("north", "south")})
    assert sent(both, "GET", "/items", api="south").url == f"{BASE}/south/items"
    assert "north, south" in refusal(both, "GET", "/items")
    assert "did you mean north?" in refusal(both, "GET", "/items", api="norht")


@pytest.mark.parametrize(
    ("steps", "said"),
    [
        ([], "at least one step"),
        ([LOOKUP] * (limits.STEPS + 1), "the limit is 100"),
        ([Step(method="POST", path="/orders", body={"count": 1, "note": "é" * limits.PLAN_BYTES})], "bytes"),
        ([Step(method="POST", path="/orders", body={"count": 10**5000})], "number too long"),
        ([LOOKUP, Step(method="POST", path="/orders", body={"cuont": 1})], "Step 2, body.count: .* is cuont meant"),
    ],
)
def test_plans_that_are_refused(catalog, steps, said):
    with pytest.raises(StepError, match=said):
        catalog.check(steps)


@pytest.mark.parametrize(
    "reference",
    [
        {"$step": 2},
        {"$step": 3},
        {"$step": 0},
        {"$step": "1"},
        {"$pointer": "/id"},
        FIRST | {"$pointer": "id"},
        FIRST | {"$pointer": "/~2"},
        FIRST | {"x": 1},
    ],
)
def test_bad_references(catalog, reference):
    with pytest.raises(StepError, match=r"Step 2, body\.extra\.0: .*refer"):
        catalog.check([LOOKUP, Step(method="POST", path="/orders", body={"count": 1, "extra": [reference]})])


def test_a_reference_shows_in_the_target_and_cannot_be_sent(catalog):
    call = catalog.check([LOOKUP, Step(method="GET", path="/orders/{id}", path_params={"id": FIRST})])[1]
    assert (call.target, call.path_params) == ("/orders/{step 1: /id}", {"id": FIRST})
    with pytest.raises(StepError, match="still holds a reference"):
        catalog.request(call)


def test_filled_references_are_checked_and_conformed(catalog):
    assert filled(catalog, 7, "GET", "/users/{name}", path_params={"name": FIRST}).target == "/users/7"
    assert filled(catalog, "7", "GET", "/orders", query={"ids": [FIRST, 8]}).target == "/orders?ids=7&ids=8"
    assert filled(catalog, 7, "POST", "/orders", body={"count": FIRST, "note": FIRST}).body == {"count": 7, "note": "7"}
    assert filled(catalog, {"count": 1}, "POST", "/orders", body=FIRST).body == {"count": 1}


@pytest.mark.parametrize(
    ("value", "method", "path", "values"),
    [
        *((value, "GET", "/users/{name}", {"path_params": {"name": FIRST}}) for value in ("..", "", "me", None, FIRST)),
        (None, "GET", "/orders", {"query": {"owner": FIRST}}),
        ([], "GET", "/orders", {"query": {"ids": FIRST}}),
        ([], "GET", "/orders", {"query": {"any": {"a": 1, "b": FIRST}}}),
        ("a\nb", "GET", "/orders", {"headers": {"X-Site": FIRST}}),
        *((value, "POST", "/orders", {"body": FIRST}) for value in (None, {}, {"count": FIRST})),
        ("\ud800", "POST", "/orders", {"body": {"count": 1, "note": FIRST}}),
    ],
)
def test_a_reply_cannot_fill_in_what_a_step_could_not_say(catalog, value, method, path, values):
    with pytest.raises(StepError) as caught:
        filled(catalog, value, method, path, **values)
    assert caught.value.field.startswith(*values)


def test_a_reply_that_looks_like_a_reference_is_data(catalog):
    call = filled(catalog, {"$step": 9}, "POST", "/orders", body={"count": 1, "extra": FIRST})
    assert catalog.request(call).body == b'{"count":1,"extra":{"$step":9}}'


def test_a_call_for_another_base_url_is_not_sent(catalog):
    with pytest.raises(StepError, match="base URL has changed"):
        catalog.request(checked(catalog, "GET", "/orders").model_copy(update={"base_url": "http://127.0.0.1:8"}))
