"""What a step puts on the wire."""

import email
import json
from urllib.parse import parse_qsl, urlsplit

import pytest

from sayso.config.apis import ApiConfig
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
    swagger,
    taking,
    with_body,
)

CASES = json.loads(WAREHOUSE.with_name("cases.json").read_text(encoding="utf-8"))
LIST, MAP = ["a", "b c"], {"x": 1, "y": "2,3"}
STRINGS = {"type": "array", "items": STRING}
FORM, MULTIPART = "application/x-www-form-urlencoded", "multipart/form-data"


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["name"])
def test_warehouse_case(case):
    catalog = Catalog({"shop": ApiConfig(spec=str(WAREHOUSE))})
    if "refusal_names" in case:
        assert case["refusal_names"] in refusal(catalog, **case["step"])
        return
    request, expected = sent(catalog, **case["step"]), case["sent"]
    url = urlsplit(request.url)
    assert (request.method, url.path) == (expected["method"], expected["path"])
    assert [list(pair) for pair in parse_qsl(url.query)] == expected.get("query", [])
    assert expected.get("headers", {}).items() <= request.headers.items()
    if "form" in expected:
        assert [list(pair) for pair in parse_qsl(request.body.decode())] == expected["form"]
    else:
        assert json.loads(request.body or "null") == expected.get("json")


@pytest.mark.parametrize(
    ("style", "explode", "value", "text"),
    [
        ("simple", False, LIST, "a,b%20c"),
        ("simple", True, LIST, "a,b%20c"),
        ("simple", False, MAP, "x,1,y,2%2C3"),
        ("simple", True, MAP, "x=1,y=2%2C3"),
        ("label", False, "a", ".a"),
        ("label", False, LIST, ".a,b%20c"),
        ("label", True, LIST, ".a.b%20c"),
        ("label", False, MAP, ".x,1,y,2%2C3"),
        ("label", True, MAP, ".x=1.y=2%2C3"),
        ("matrix", False, "a", ";v=a"),
        ("matrix", False, LIST, ";v=a,b%20c"),
        ("matrix", True, LIST, ";v=a;v=b%20c"),
        ("matrix", False, MAP, ";v=x,1,y,2%2C3"),
        ("matrix", True, MAP, ";x=1;y=2%2C3"),
        ("simple", False, "%2e%2e", "%252e%252e"),
        ("simple", False, "../é\\;", "..%2F%C3%A9%5C%3B"),
        ("simple", False, 10**30 + 1, "1000000000000000000000000000001"),
        ("simple", False, 1e-7, "0.0000001"),
    ],
)
def test_path_styles(tmp_path, style, explode, value, text):
    schema = STRINGS if value is LIST else {}
    declared = taking(parameter("v", "path", schema, style=style, explode=explode))
    catalog = catalog_of(tmp_path, openapi({"/p/{v}": {"get": declared}}))
    assert sent(catalog, "GET", "/p/{v}", path_params={"v": value}).url == f"{BASE}/p/{text}"
    if value is LIST:
        assert checked(catalog, "GET", f"/p/{text}").path_params == {"v": LIST}


@pytest.mark.parametrize(
    ("fields", "value", "text"),
    [
        ({}, MAP, "x=1&y=2%2C3"),
        ({}, "", "v="),
        ({}, "a+b&c=d#", "v=a%2Bb%26c%3Dd%23"),
        ({"explode": False}, MAP, "v=x,1,y,2%2C3"),
        ({"explode": False}, ["a,b", "c"], "v=a%2Cb,c"),
        ({"style": "spaceDelimited"}, [1, 2], "v=1%202"),
        ({"style": "pipeDelimited"}, {"x": 1}, "v=x%7C1"),
        ({"style": "pipeDelimited", "explode": True}, [1, 2], "v=1&v=2"),
        ({"style": "deepObject"}, {"a": {"b": [True]}}, "v%5Ba%5D%5Bb%5D%5B0%5D=true"),
        ({"allowReserved": True}, "a/b:c&d#", "v=a/b:c%26d%23"),
    ],
)
def test_query_styles(tmp_path, fields, value, text):
    catalog = catalog_of(tmp_path, openapi({"/q": {"get": taking(parameter("v", "query", {}, **fields))}}))
    assert sent(catalog, "GET", "/q", query={"v": value}).url == f"{BASE}/q?{text}"


def test_parameters_sent_as_json(tmp_path):
    content = {"application/json": {"schema": {"type": "object"}}}
    declared = taking(*({"name": "v", "in": location, "content": content} for location in ("query", "header")))
    catalog = catalog_of(tmp_path, openapi({"/q": {"get": declared}}))
    request = sent(catalog, "GET", "/q", query={"v": {"a": [1]}}, headers={"V": {"a": "é"}})
    assert request.url == f"{BASE}/q?v=%7B%22a%22%3A%5B1%5D%7D"
    assert request.headers == {"v": '{"a":"\\u00e9"}'}


def test_header_styles(tmp_path):
    declared = taking(parameter("A", "header", STRINGS), parameter("B", "header", {}, explode=True))
    request = sent(catalog_of(tmp_path, openapi({"/h": {"get": declared}})), "GET", "/h", headers={"a": LIST, "B": MAP})
    assert request.headers == {"A": "a,b c", "B": "x=1,y=2,3"}


@pytest.mark.parametrize(
    ("written", "text"),
    [
        (None, "v=1,2"),
        ("csv", "v=1,2"),
        ("ssv", "v=1%202"),
        ("tsv", "v=1%092"),
        ("pipes", "v=1%7C2"),
        ("multi", "v=1&v=2"),
    ],
)
def test_collection_formats(tmp_path, written, text):
    array = {"name": "v", "type": "array", "items": INTEGER, "collectionFormat": written}
    catalog = catalog_of(
        tmp_path, swagger({"/q": {"post": taking(array | {"in": "query"}, array | {"in": "formData"})}})
    )
    request = sent(catalog, "POST", "/q", query={"v": [1, 2]}, body={"v": [1, 2]})
    assert (request.url, request.body.decode(), request.headers["Content-Type"]) == (f"{BASE}/q?{text}", text, FORM)
    assert checked(catalog, "POST", f"/q?{text}").query == {"v": [1, 2]}


def test_values_that_a_style_would_garble_are_refused(tmp_path):
    declared = taking(parameter("v", "query", {}, style="pipeDelimited"))
    catalog = catalog_of(tmp_path, openapi({"/q": {"get": declared}}))
    assert "two items" in refusal(catalog, "GET", "/q", query={"v": ["a|b"]})
    assert "nested" in refusal(catalog, "GET", "/q", query={"v": [[1]]})


@pytest.mark.parametrize(
    ("offered", "chosen"),
    [
        (["application/xml", FORM, "application/json"], "application/json"),
        (["application/json-patch+json", "application/merge-patch+json"], "application/merge-patch+json"),
        (["application/vnd.api+json; ext=bulk"], "application/vnd.api+json; ext=bulk"),
        (["application/json; charset=latin1"], "application/json; charset=utf-8"),
        (["*/*"], "application/json"),
        (["text/plain\r\nX-Extra: 1"], "application/json"),
        ([MULTIPART, FORM], FORM),
    ],
)
def test_choice_of_media_type(tmp_path, offered, chosen):
    operation = {"requestBody": {"content": {name: {"schema": {"type": "object"}} for name in offered}}}
    catalog = catalog_of(tmp_path, openapi({"/b": {"patch": operation}}))
    assert sent(catalog, "PATCH", "/b", body={"a": 1}).headers["Content-Type"] == chosen


def test_a_list_chooses_json_patch(tmp_path):
    operation = taking(parameter("body", "body", {"type": "object"}))
    operation["consumes"] = ["application/json-patch+json", "application/merge-patch+json"]
    request = sent(
        catalog_of(tmp_path, swagger({"/b": {"patch": operation}})),
        "PATCH",
        "/b",
        body=[{"op": "remove", "path": "/a"}],
    )
    assert request.headers["Content-Type"] == "application/json-patch+json"


@pytest.mark.parametrize("media_type", ["text/plain", "application/xml", "application/octet-stream"])
def test_other_media_types_take_a_string(tmp_path, media_type):
    catalog = catalog_of(tmp_path, openapi({"/b": {"put": with_body({"type": "object"}, media_type)}}))
    request = sent(catalog, "PUT", "/b", body="<é>")
    assert (request.headers["Content-Type"], request.body) == (media_type, "<é>".encode())
    assert "must be a string" in refusal(catalog, "PUT", "/b", body={})


def test_form_fields(tmp_path):
    operation = with_body({}, FORM, encoding={"meta": {"style": "deepObject"}, "ids": {"explode": False}})
    body = {"meta": {"a": [1]}, "ids": [1, 2], "tags": ["x", "y"], "raw": {"k": None}}
    request = sent(catalog_of(tmp_path, openapi({"/b": {"post": operation}})), "POST", "/b", body=body)
    fields = [("meta[a][0]", "1"), ("ids", "1,2"), ("tags", "x"), ("tags", "y"), ("raw", '{"k":null}')]
    assert parse_qsl(request.body.decode()) == fields


def test_multipart_fields(tmp_path):
    schema = {"properties": {"file": {"type": "string", "format": "binary"}}}
    catalog = catalog_of(tmp_path, openapi({"/b": {"post": with_body(schema, MULTIPART)}}))
    body = {"file": "x\r\n--y", "tags": ["é", False], "meta": {"a": 1}, 'a"\r\nb': 0}
    request = sent(catalog, "POST", "/b", body=body)
    message = email.message_from_bytes(
        f"Content-Type: {request.headers['Content-Type']}\r\n\r\n".encode() + request.body
    )
    assert [
        (
            part.get_param("name", header="content-disposition"),
            part.get_filename(),
            part["Content-Type"],
            part.get_payload(decode=True),
        )
        for part in message.get_payload()
    ] == [
        ("file", "file", "application/octet-stream", b"x\r\n--y"),
        ("tags", None, None, "é".encode()),
        ("tags", None, None, b"false"),
        ("meta", None, "application/json", b'{"a":1}'),
        ("a%22%0D%0Ab", None, None, b"0"),
    ]
    assert sent(catalog, "POST", "/b", body=body) == request


@pytest.mark.parametrize("media_type", [FORM, MULTIPART])
def test_a_small_step_cannot_make_a_huge_request(tmp_path, media_type):
    operation = with_body({}, media_type) | taking(parameter("q", "query", {}))
    catalog, repeated = catalog_of(tmp_path, openapi({"/b": {"post": operation}})), {"n" * 100_000: [0] * 50_000}
    assert "body: takes more than" in refusal(catalog, "POST", "/b", body=repeated)
    assert "query: takes more than 65,536 bytes" in refusal(catalog, "POST", "/b", query={"q": repeated}, body={})


def test_swagger_file_makes_the_form_multipart(tmp_path):
    operation = taking({"name": "file", "in": "formData", "type": "file", "required": True})
    catalog = catalog_of(tmp_path, swagger({"/b": {"post": operation}}))
    assert b'filename="file"' in sent(catalog, "POST", "/b", body={"file": "x"}).body
    assert refusal(catalog, "POST", "/b") == "body.file: is required"


def test_accept_names_the_json_reply(tmp_path):
    content = {"application/xml": {}, "application/hal+json": {"schema": STRING}}
    catalog = catalog_of(tmp_path, openapi({"/a": {"get": {"responses": {"200": {"content": content}}}}}))
    assert sent(catalog, "GET", "/a").headers == {"Accept": "application/hal+json"}


def test_keys_with_a_query_or_a_suffix(tmp_path):
    action = parameter("action", "query", required=True)
    paths = {
        "/jobs?action=stop": {"post": taking(action, parameter("n", "query", INTEGER))},
        "/jobs?uploads": {"post": {}},
        "/#Target=Make": {"post": {}},
        "/find?q={q}": {"get": taking(parameter("q", "path"))},
        "/größe ß": {"get": {}},
    }
    overloads = {"/jobs?action=go&_overload=1": {"put": taking(action)}}
    catalog = catalog_of(tmp_path, openapi(paths, **{"x-ms-paths": overloads}))
    assert sent(catalog, "POST", "/jobs?action=stop", query={"n": 1}).url == f"{BASE}/jobs?action=stop&n=1"
    assert sent(catalog, "POST", "/jobs?action=stop", query={"action": "stop"}).url == f"{BASE}/jobs?action=stop"
    assert "query.action: differs" in refusal(catalog, "POST", "/jobs?action=stop", query={"action": "wipe"})
    assert sent(catalog, "POST", "/jobs?uploads").url == f"{BASE}/jobs?uploads"
    assert sent(catalog, "POST", "/#Target=Make").url == f"{BASE}/"
    assert sent(catalog, "GET", "/find?q={q}", path_params={"q": "a&b"}).url == f"{BASE}/find?q=a%26b"
    assert sent(catalog, "GET", "/größe ß").url == f"{BASE}/gr%C3%B6%C3%9Fe%20%C3%9F"
    assert sent(catalog, "PUT", "/jobs?action=go&_overload=1").url == f"{BASE}/jobs?action=go"
