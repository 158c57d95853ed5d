"""What is read of an operation: OpenAPI 3.2, its responses, paging in a body, and warnings of what is left out."""

import pytest

from sayso.openapi import Paging
from tests.catalog.support import (
    BASE,
    INTEGER,
    STRING,
    api_of,
    catalog_of,
    checked,
    openapi,
    parameter,
    refusal,
    sent,
    taking,
    with_body,
)

FORM = "application/x-www-form-urlencoded"


def test_query_is_a_read_and_an_additional_operation_is_a_write(tmp_path):
    item = {"query": with_body({}), "additionalOperations": {"PURGE": {}}}
    catalog = catalog_of(tmp_path, openapi({"/a": item}, "3.2.0"))
    assert [(each.method, each.write) for each in catalog.operations] == [("QUERY", False), ("PURGE", True)]
    assert (sent(catalog, "QUERY", "/a", body={"a": 1}).body, catalog.warnings) == (b'{"a":1}', ())


@pytest.mark.parametrize(
    ("media_type", "schema", "query", "text"),
    [
        (FORM, {"properties": {"a": STRING, "n": {"items": INTEGER}}}, {"a": "x&y", "n": [1, 2]}, "a=x%26y&n=1&n=2"),
        (FORM, {"type": "object"}, {"all": {"a": 1}}, "a=1"),
        ("application/json", {"type": "object"}, {"all": {"a": 1}}, "%7B%22a%22%3A1%7D"),
        ("text/plain", STRING, {"all": "a=1&b"}, "a%3D1%26b"),
    ],
)
def test_a_querystring_parameter(tmp_path, media_type, schema, query, text):
    whole = {"name": "all", "in": "querystring", "content": {media_type: {"$ref": "#/components/mediaTypes/Q"}}}
    document = openapi({"/a": {"get": taking(whole)}}, "3.2.0", components={"mediaTypes": {"Q": {"schema": schema}}})
    catalog = catalog_of(tmp_path, document)
    assert sent(catalog, "GET", "/a", query=query).url == f"{BASE}/a?{text}"
    assert "not a query parameter" in refusal(catalog, "GET", "/a", query={"other": 1})


@pytest.mark.parametrize(
    ("item", "said"),
    [
        ({"purge": {}}, '"purge" is left out'),
        ({"x-gateway-any-method": {}}, "declare each method"),
        ({"additionalOperations": {"A B": {}}}, '"A B" is left out'),
        ({"additionalOperations": {"CONNECT": {}}}, '"CONNECT" is left out'),
        ({"put": with_body({}, "json")}, 'type "json" is ignored'),
        ({"get": taking(parameter("sid", "cookie"))}, "the cookie sid is ignored"),
        ({"get": taking(parameter("v", "query", {"type": "array"}, style="matrix"))}, "the style matrix of v"),
        ({"put": taking(parameter("a", "body"), parameter("b", "formData"))}, "formData parameters are ignored"),
    ],
)
def test_what_is_left_out_is_warned_of(tmp_path, item, said):
    assert said in api_of(tmp_path, openapi({"/a": item})).warnings[0]


def test_statuses_and_reply_headers(tmp_path):
    responses = {"303": {"headers": {"Location": {}}}, "4xx": {"headers": {"X-Why": {}}}, "default": {}, "x-a": {}}
    (operation,) = api_of(tmp_path, openapi({"/a": {"post": {"responses": responses}}})).operations
    assert (operation.statuses, operation.reply_headers) == (("303", "4XX", "DEFAULT"), ("Location", "X-Why"))


@pytest.mark.parametrize(
    ("fields", "paging", "picked"),
    [
        ({"page": INTEGER, "limit": INTEGER}, Paging("page", "page", "limit", True), {"page": 2}),
        ({"from": INTEGER, "size": INTEGER}, Paging("offset", "from", "size", True), {"from": 0}),
        (
            {"page": {"properties": {"cursor": STRING}}},
            Paging("cursor", "page.cursor", None, True),
            {"page": {"cursor": "a"}},
        ),
        (
            {"offset": INTEGER, "cursor": STRING},
            Paging("cursor", "cursor", None, True, Paging("offset", "offset", None, True)),
            {"offset": 5},
        ),
    ],
)
def test_paging_in_the_body_of_a_search(tmp_path, fields, paging, picked):
    operation = {"post": {"requestBody": {"content": {"application/json": {"schema": {"properties": fields}}}}}}
    catalog = catalog_of(tmp_path, openapi({"/search": operation, "/make": operation}), read_only=["POST /search"])
    assert [each.paging for each in catalog.operations] == [paging, None]
    first = checked(catalog, "POST", "/search")
    assert (first.max_pages, checked(catalog, "POST", "/search", body=picked).max_pages) == (10, 1)
    assert catalog.request(first.model_copy(update={"body": picked})).headers["Content-Type"] == "application/json"


def test_a_field_that_repeats_the_login_is_not_required(tmp_path):
    def taking_token(description):
        schema = {"required": ["token"], "properties": {"token": {"description": description}}}
        return {"post": with_body(schema) | taking(parameter("t", "query", required=True, description=description))}

    paths = {"/a": taking_token("Authentication token. Needs a scope."), "/b": taking_token("Auth token to revoke")}
    catalog = catalog_of(tmp_path, openapi(paths, components={"securitySchemes": {"s": {"type": "oauth2"}}}))
    assert sent(catalog, "POST", "/a", body={}).body == b"{}"
    assert refusal(catalog, "POST", "/b", body={}) == "query.t: is required"
    assert refusal(catalog, "POST", "/b", query={"t": "x"}, body={}) == "body.token: is required"
