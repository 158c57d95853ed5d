"""The choice of a media type, files, decimals, and fields that a document does not declare."""

import email

import pytest

from sayso.errors import ConfigError, StepError
from sayso.model import jsontext
from sayso.model.files import FileInfo
from sayso.model.steps import Step
from tests.catalog.support import (
    BASE,
    INTEGER,
    STRING,
    catalog_of,
    checked,
    openapi,
    parameter,
    refusal,
    sent,
    taking,
    with_body,
)

JSON, FORM, MULTIPART = "application/json", "application/x-www-form-urlencoded", "multipart/form-data"
MERGE, STRATEGIC = "application/merge-patch+json", "application/strategic-merge-patch+json"
BYTES, JSON_PATCH = "application/octet-stream", "application/json-patch+json"
OBJECT, BINARY = {"type": "object"}, {"type": "string", "format": "binary"}
UPLOAD = {"type": "object", "properties": {"scan": BINARY, "note": STRING, "n": INTEGER}}
LINK = {"type": "object", "properties": {"link": STRING}}
PATCHES = dict.fromkeys(["application/apply-patch+yaml", JSON_PATCH, MERGE, STRATEGIC], OBJECT)
PICTURE = FileInfo(file_id="f1", name='é"\r\n.png', size=3, sha256="0" * 64).as_value()
FILES = {"f1": b"\x89\x00\xff"}


def offering(folder, schemas, **settings):
    content = {name: {"schema": schema} for name, schema in schemas.items()}
    operation = {"requestBody": {"content": content}} if content else {}
    return catalog_of(folder, openapi({"/b": {"patch": operation | taking(parameter("q", "query", {}))}}), **settings)


@pytest.mark.parametrize(
    ("offered", "body", "chosen"),
    [
        ({JSON: UPLOAD, MULTIPART: UPLOAD}, {"note": "x"}, JSON),
        ({JSON: UPLOAD, MULTIPART: UPLOAD}, {"scan": "x"}, MULTIPART),
        ({JSON: OBJECT, MULTIPART: OBJECT}, {"any": PICTURE}, MULTIPART),
        ({JSON: LINK, FORM: UPLOAD}, {"note": "x"}, FORM),
        ({JSON: LINK, FORM: UPLOAD}, {"other": "x"}, JSON),
        ({JSON: LINK, "text/csv": STRING}, "a,b", "text/csv"),
        ({"application/xml": STRING, "text/csv": STRING}, "a,b", "text/csv"),
        (PATCHES, {"replicas": 2}, MERGE),
        (PATCHES, [{"op": "remove", "path": "/a"}], JSON_PATCH),
        ({BYTES: LINK}, {"link": "x"}, JSON),
        ({BYTES: LINK}, "text", BYTES),
        ({"image/jpeg": BINARY, "image/png": BINARY}, PICTURE, "image/png"),
        ({"image/*": BINARY}, PICTURE, "image/png"),
        ({"*/*": {}}, PICTURE | {"name": "a.json"}, BYTES),
        ({JSON: LINK, BYTES: BINARY}, {"$file": "f1"}, BYTES),
    ],
)
def test_the_body_decides(tmp_path, offered, body, chosen):
    assert checked(offering(tmp_path, offered), "PATCH", "/b", body=body).content_type == chosen


@pytest.mark.parametrize(
    ("offered", "body", "choices"),
    [
        (PATCHES, {"spec": {"containers": []}}, [MERGE, STRATEGIC]),
        ({"text/csv": STRING, "application/x-ndjson": STRING}, "1", ["text/csv", "application/x-ndjson"]),
        ({"image/gif": BINARY, "image/jpeg": BINARY}, PICTURE, ["image/gif", "image/jpeg"]),
    ],
)
def test_a_body_with_two_meanings_needs_a_content_type(tmp_path, offered, body, choices):
    catalog = offering(tmp_path, offered)
    assert f"each of {', '.join(choices)};" in refusal(catalog, "PATCH", "/b", body=body)
    for choice in choices:
        call = checked(catalog, "PATCH", "/b", body=body, content_type=choice.upper())
        assert catalog.request(call, FILES).headers["Content-Type"] == choice


def test_a_type_that_is_not_offered_is_refused(tmp_path):
    catalog = offering(tmp_path, {JSON: LINK, "text/*": STRING})
    for wrong in (MERGE, "text/plain\r\nX: 1", "text/*"):
        assert "takes application/json, text/*, not" in refusal(catalog, "PATCH", "/b", body="x", content_type=wrong)


def test_a_looser_type_does_not_excuse_a_wrong_value(tmp_path):
    catalog = offering(tmp_path, {JSON: LINK, FORM: {}, "application/xml": LINK})
    assert "body.link: must be a string" in refusal(catalog, "PATCH", "/b", body={"link": 1})
    assert "must be an object" in refusal(catalog, "PATCH", "/b", body='{"link": "x"}')


@pytest.mark.parametrize("offered", [{JSON: LINK | {"required": ["name"]}}, {}])
def test_the_operator_adds_a_type(tmp_path, offered):
    catalog = offering(tmp_path, offered, content_types={"patch /b": [MERGE]})
    request = sent(catalog, "PATCH", "/b", body={"link": None})
    assert (request.headers["Content-Type"], request.body) == (MERGE, b'{"link":null}')


@pytest.mark.parametrize(
    ("setting", "said"), [({"PATCH /bb": [MERGE]}, "mean PATCH /b"), ({"PATCH /b": ["json"]}, "not a media")]
)
def test_a_wrong_content_types_setting_is_named(tmp_path, setting, said):
    with pytest.raises(ConfigError, match=said):
        offering(tmp_path, {}, content_types=setting)


def test_a_file_is_a_whole_body(tmp_path):
    catalog = offering(tmp_path, {BYTES: BINARY})
    call = catalog.recheck(checked(catalog, "PATCH", "/b", body=PICTURE))
    assert catalog.request(call, FILES).body == FILES["f1"]
    with pytest.raises(StepError, match="not among the plan's files"):
        catalog.request(call)


def test_files_are_parts_of_a_multipart_body(tmp_path):
    catalog = offering(tmp_path, {MULTIPART: UPLOAD})
    call = catalog.recheck(checked(catalog, "PATCH", "/b", body={"scan": PICTURE, "more": [PICTURE], "n": 1}))
    request = catalog.request(call, FILES)
    message = email.message_from_bytes(
        f"Content-Type: {request.headers['Content-Type']}\r\n\r\n".encode() + request.body
    )
    parts = [(part["Content-Type"], part.get_payload(decode=True)) for part in message.get_payload()]
    assert parts == [("image/png", FILES["f1"])] * 2 + [(None, b"1")]
    assert 'name="scan"; filename="é%22%0D%0A.png"'.encode() in request.body
    assert catalog.unknown_fields(call) == [("more", None)]


@pytest.mark.parametrize(
    ("offered", "values", "said"),
    [
        ({JSON: {}}, {"body": {"a": PICTURE}}, "body.a: cannot be a file"),
        ({JSON: {}}, {"body": PICTURE}, "body: cannot be a file"),
        ({JSON: {}}, {"query": {"q": PICTURE}}, "query.q: cannot be a file"),
        ({MULTIPART: UPLOAD}, {"body": {"a": {"b": PICTURE}}}, "body.a.b: cannot be a file"),
        ({MULTIPART: UPLOAD}, {"body": {"n": PICTURE}}, "body.n: takes a plain value"),
        ({MULTIPART: UPLOAD}, {"body": {"a": [PICTURE | {"size": 2**23}] * 9}}, "body: takes more than"),
    ],
)
def test_a_file_that_cannot_be_sent_is_refused(tmp_path, offered, values, said):
    assert refusal(offering(tmp_path, offered), "PATCH", "/b", **values).startswith(said)


@pytest.mark.parametrize("digits", ["19.90", "2.123456789012345678", "12345678901234567890.5"])
@pytest.mark.parametrize("media_type", [JSON, FORM, MULTIPART])
def test_a_decimal_is_sent_digit_for_digit(tmp_path, media_type, digits):
    number, value = {"type": "number", "minimum": 0}, jsontext.loads(digits)
    parameters = taking(*(parameter("n", location, number) for location in ("path", "query", "header")))
    catalog = catalog_of(
        tmp_path, openapi({"/{n}": {"put": with_body({"properties": {"n": number}}, media_type) | parameters}})
    )
    request = sent(catalog, "PUT", f"/{digits}", query={"n": value}, headers={"n": digits}, body={"n": value})
    assert (request.url, request.headers["n"]) == (f"{BASE}/{digits}?n={digits}", digits)
    assert digits.encode() in request.body


@pytest.mark.parametrize(
    ("schema", "good", "bad"),
    [
        ({"maximum": 1}, "1.000", "1.00000000000000000001"),
        ({"multipleOf": 0.01}, "19.90", "19.900000000000000001"),
        (INTEGER, "7.00", "7.00000000000000000001"),
        ({"enum": [[1.5]]}, "[1.50]", "[1.50000000000000000001]"),
        ({"exclusiveMinimum": 0}, "1e-30", "1e-99999999999999999999"),
    ],
)
def test_a_decimal_is_checked_by_all_its_digits(tmp_path, schema, good, bad):
    catalog = offering(tmp_path, {JSON: schema})
    assert sent(catalog, "PATCH", "/b", body=jsontext.loads(good)).body == good.encode()
    assert refusal(catalog, "PATCH", "/b", body=jsontext.loads(bad)).startswith("body: must ")


@pytest.mark.parametrize(
    ("schema", "body", "unknown"),
    [
        (LINK, {"lnik": "x", "link": "x", "zzz": {"a": 1}}, [("lnik", "link"), ("zzz", None)]),
        ({"properties": {"rows": {"items": LINK}}}, {"rows": [{}, {"links": 1}]}, [("rows.1.links", "rows.1.link")]),
        ({"allOf": [LINK], "oneOf": [UPLOAD]}, {"link": "x", "note": "x"}, []),
        ({"allOf": [LINK], "additionalProperties": False}, {"link": "x"}, []),
        (OBJECT, {"a": 1}, []),
        (LINK | {"additionalProperties": True}, {"a": 1}, []),
        (LINK | {"patternProperties": {"^x-": {}}}, {"x-a": 1, "a": 1}, [("a", None)]),
        ({"additionalProperties": LINK}, {"a": {"lin": 1}}, [("a.lin", "a.link")]),
    ],
)
def test_unknown_fields(tmp_path, schema, body, unknown):
    catalog = offering(tmp_path, {JSON: schema})
    assert catalog.unknown_fields(checked(catalog, "PATCH", "/b", body=body)) == unknown


def test_a_reference_to_a_header(tmp_path):
    catalog, reference = offering(tmp_path, {JSON: LINK}), {"$step": 1, "$header": "Location"}
    steps = [
        Step(method="PATCH", path="/b"),
        Step(method="PATCH", path="/b", query={"q": reference}, body={"link": reference}),
    ]
    call = catalog.check(steps)[1]
    assert (call.target, call.query, call.body) == (
        "/b?q={step 1: header Location}",
        {"q": reference},
        {"link": reference},
    )
    assert '"$header": "Location"' in refusal(catalog, "PATCH", "/b", body={"link": {"$header": "Location"}})
