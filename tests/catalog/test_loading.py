"""Reading documents from files."""

import csv
import json
import os

import pytest

from sayso.config.apis import ApiConfig
from sayso.errors import ConfigError
from sayso.openapi import Paging, load_api
from tests.catalog.support import (
    BASE,
    INTEGER,
    STRING,
    api_of,
    catalog_of,
    checked,
    openapi,
    parameter,
    ref,
    refusal,
    swagger,
    taking,
    with_body,
    write,
)
from tests.harness.data import shared_file

YAML = """\
openapi: 3.0.3
info: {title: Café, version: 2024-05-01}
x-base: &base {in: query, name: shadowed}
paths:
  /a:
    get:
      parameters:
        - <<: *base
          name: v
          schema:
            enum: [NO, on, 2024-01-31, 12:30, 1_000, 007, 0o17, 0x1F,
                   1e3, ~, True, "1", !!str 2, =, .inf, "\\ud83d\\ude00"]
      responses:
        200: {content: {application/json: {schema: {type: array}}}}
"""
CHOICES = ["NO", "on", "2024-01-31", "12:30", "1_000", "007", 15, 31, 1000.0, None, True, "1", "2", "=", ".inf", "😀"]
BOMB = "openapi: 3.0.0\na0: &a0 [x, x]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(60))


def test_public_documents_have_their_operations():
    with shared_file("openapi/SOURCES.tsv").open(encoding="utf-8") as sources:
        rows = list(csv.DictReader(sources, delimiter="\t"))
    for row in rows:
        api = load_api("shop", ApiConfig(spec=str(shared_file(f"openapi/{row['file']}")), base_url=BASE))
        assert len(api.operations) == int(row["number of operations"]), row["file"]
        assert not api.operations or not api.warnings


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-32"])
def test_yaml_1_2_in_any_encoding(tmp_path, encoding):
    api = api_of(tmp_path, YAML.replace("\n", "\r\n").encode(encoding), "a.yaml")
    (operation,) = api.operations
    assert (api.title, operation.parameters[0].name, operation.reply) == ("Café", "v", {"type": "array"})
    assert repr(operation.parameters[0].schema["enum"]) == repr(CHOICES)


def test_a_document_in_a_legacy_encoding_loads_with_a_warning(tmp_path):
    api = api_of(tmp_path, YAML.encode("cp1252"), "a.yaml")
    assert (api.title, len(api.operations)) == ("Caf\ufffd", 1)
    line = YAML[: YAML.index("é")].count("\n") + 1
    assert f"a.yaml, line {line}, is not UTF-8" in api.warnings[0]


def test_json_with_tabs_and_broken_text(tmp_path):
    document = json.dumps(openapi({}, info={"title": "\ud800 😀 \\ud800"}), indent="\t")
    assert api_of(tmp_path, document).title == "\ufffd 😀 \\ud800"


@pytest.mark.parametrize(
    ("name", "content", "said"),
    [
        ("a.yaml", "", "it is empty"),
        ("a.yaml", "<!doctype html>\n<style>a { b: c }</style>", "web page"),
        ("a.yaml", "a: 1", "not an OpenAPI document"),
        ("a.yaml", "swagger: 1.2", "version is 1.2"),
        ("a.yaml", "openapi: 3.0.0\npaths: [a]", "`paths`"),
        ("a.yaml", "a: 1\n b: [", "not valid YAML at line 2"),
        ("a.yaml", "a:\n\tb: 1", "not tabs"),
        ("a.yaml", "a:\xa01\nb: 2", "no-break space"),
        ("a.yaml", "a: 1\n---\nb: 2", "several YAML documents"),
        ("a.yaml", "a: &a [*a]", "alias on line 1"),
        ("a.yaml", BOMB, "aliases expand"),
        ("a.yaml", "a: " + "[" * 100_000, "nested more than 200"),
        ("a.yaml", "- " * 100_000, "nested more than 200"),
        ("a.json", "[" * 100_000, "nested more than 200"),
        ("a.json", "[" * 300 + "]" * 300, "nested more than 200"),
        ("a.json", '{"a": 1,\n}', "not valid JSON at line .*comma"),
        ("a.json", "// ours\n{}", "no comments"),
    ],
    ids=lambda value: value[:20],
)
def test_unusable_documents(tmp_path, name, content, said):
    with pytest.raises(ConfigError, match=f"apis.shop.spec: cannot load .*{name}: .*{said}"):
        api_of(tmp_path, content, name)


@pytest.mark.parametrize(
    "document",
    ['{"openapi": "3.0.0", "paths": {"/a": {}, "/a": {"get": {}}}}', "openapi: 3.0.0\npaths:\n /a:\n /a: {get: {}}"],
)
def test_a_repeated_key_is_a_warning_and_a_fence_is_no_flaw(tmp_path, document):
    api = api_of(tmp_path, f"```\n{document}\n```\n", "spec", base_url=BASE)
    (warning,) = api.warnings
    assert warning.endswith("only the last counts: /a") and len(api.operations) == 1


def test_a_missing_file_and_a_pipe(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    for name, said in (("none", "no such file"), ("pipe", "not an ordinary file")):
        with pytest.raises(ConfigError, match=said):
            load_api("shop", ApiConfig(spec=str(tmp_path / name)))


def test_refs_across_files(tmp_path):
    write(tmp_path, {"post": {"$ref": "ops/make it.yaml"}}, "paths/a.json")
    write(tmp_path, with_body({"$ref": "../../models.yaml#/Node"}), "paths/ops/make it.yaml")
    write(
        tmp_path,
        "Node: {properties: {next: {$ref: '#/Node'}, n: {$ref: '#n'}}}\nN: {$anchor: n, type: integer}",
        "models.yaml",
    )
    paths = {"/a": {"$ref": "paths/a.json", "get": {}}, "/b": {"put": {"$ref": "#/paths/~1a/post"}}}
    api = api_of(tmp_path, openapi(paths))
    post, _, put = api.operations
    node = post.body.schema
    assert (put.body.schema is node, node["properties"]["next"] is node, api.warnings) == (True, True, ())
    assert node["properties"]["n"] == INTEGER


def test_long_chains_of_refs(tmp_path):
    schemas = {f"S{n}": ref(f"S{n + 1}") for n in range(3000)}
    schemas |= {f"S{n}": {"items": ref(f"S{n + 1}")} for n in range(3000, 6000)} | {"S6000": STRING}
    api = api_of(tmp_path, openapi({"/a": {"post": with_body(ref("S0"))}}, schemas=schemas))
    assert "items" in api.operations[0].body.schema and not api.warnings


@pytest.mark.parametrize(
    ("operation", "said"),
    [
        (with_body(ref("None")), "#/components/schemas/None is ignored: it names nothing"),
        (with_body(ref("Loop")), "only to other $refs"),
        (with_body({"$ref": "gone.yaml"}), "no such file"),
        (with_body({"$ref": "http://127.0.0.1:9/a.json"}), "remote_refs"),
        (taking({"in": "query"}), "needs `name` and `in`"),
        (taking(parameter("id", "path")), "the path does not hold it"),
        (taking(parameter("a b", "header")), "HTTP does not allow"),
        (taking(parameter("session", "cookie", required="true")), "needs the cookie session"),
        ({"parameters": "none"}, "not a list"),
        ("soon", "left out"),
    ],
)
def test_a_flaw_is_a_warning_that_names_the_operation(tmp_path, operation, said):
    api = api_of(tmp_path, openapi({"/good": {"get": {}}, "/bad": {"post": operation}}, schemas={"Loop": ref("Loop")}))
    (warning,) = api.warnings
    assert warning.startswith("shop: POST /bad: ") and said in warning
    assert api.operations[0].path == "/good"


def test_servers(tmp_path):
    variables = {"host": {"default": "a.test"}, "v": {"enum": [2, 3]}}
    paths = {
        "/top": {"get": {}},
        "/own": {"servers": [{"url": "https://b.test"}], "get": {}, "put": {"servers": [{"url": "/other/"}]}},
    }
    servers = [{"url": "https://me:pw@c.test"}, {"url": "https://{host}/v{v}/", "variables": variables}]

    def bases(**settings):
        return [each.base_url for each in api_of(tmp_path, openapi(paths, servers=servers), **settings).operations]

    assert bases() == ["https://a.test/v2", "https://b.test", "https://a.test/other"]
    assert bases(server_variables={"v": "3"})[0] == "https://a.test/v3"
    assert bases(base_url=f"{BASE}/") == [BASE] * 3
    with pytest.raises(ConfigError, match="no server has the variable hots; did you mean host"):
        bases(server_variables={"hots": "x"})


def test_without_a_server_the_api_loads_and_steps_name_the_setting(tmp_path):
    catalog = catalog_of(tmp_path, openapi({"/a": {"get": {}}}, servers=[{"url": "/v1"}]))
    assert (catalog.operations[0].base_url, catalog.apis["shop"].servers) == ("", ("/v1",))
    assert "base_url" in catalog.warnings[0] and "add base_url to [apis.shop]" in refusal(catalog, "GET", "/a")


def test_a_base_url_with_a_password_is_refused_without_repeating_it(tmp_path):
    config = ApiConfig(spec=write(tmp_path, openapi({}))).model_copy(update={"base_url": "http://me:s3cret@a.test"})
    with pytest.raises(ConfigError, match="base_url must not hold a user name") as caught:
        load_api("shop", config)
    assert "s3cret" not in str(caught.value)


def test_swagger_servers_and_security(tmp_path):
    schemes = {"b": {"type": "basic"}, "o": {"type": "oauth2", "flow": "application", "tokenUrl": "https://a.test/t"}}
    paths = {"/a": {"get": {}, "put": {"schemes": ["http"]}}}
    api = api_of(tmp_path, swagger(paths, host="a.test", schemes=["http", "https"], securityDefinitions=schemes))
    assert [each.base_url for each in api.operations] == ["https://a.test/v1", "http://a.test/v1"]
    assert api.security_schemes == {
        "b": {"type": "http", "scheme": "basic"},
        "o": {"type": "oauth2", "flows": {"clientCredentials": {"tokenUrl": "https://a.test/t"}}},
    }


def test_read_only_must_name_an_operation(tmp_path):
    with pytest.raises(ConfigError, match=r"read_only: .* did you mean POST /search\?"):
        api_of(tmp_path, openapi({"/search": {"post": {}}}), read_only=["POST /serach"])


def test_links(tmp_path):
    links = {
        "a": {"operationId": "x", "parameters": {"id": "$response.body#/id"}},
        "b": {"operationRef": "#/paths/~1b/get"},
    }
    paths = {"/a": {"post": {"responses": {"201": {"links": links}}}}, "/b": {"get": {"operationId": "y"}}}
    found = api_of(tmp_path, openapi(paths)).operations[0].links
    assert [(link.operation_id, link.parameters) for link in found] == [("x", {"id": "$response.body#/id"}), ("y", {})]


@pytest.mark.parametrize(
    ("query", "paging"),
    [
        ({"page": INTEGER, "per_page": INTEGER}, Paging("page", "page", "per_page")),
        ({"page[number]": STRING, "page[size]": STRING}, Paging("page", "page[number]", "page[size]")),
        ({"$skip": INTEGER, "$top": INTEGER}, Paging("offset", "$skip", "$top")),
        ({"pageToken": STRING}, Paging("cursor", "pageToken")),
        ({"after": STRING, "limit": INTEGER}, Paging("cursor", "after", "limit")),
        ({"after": STRING | {"format": "date-time"}, "limit": INTEGER}, None),
        ({"after": STRING, "start": INTEGER, "skip": {"type": "boolean"}}, None),
    ],
)
def test_paging(tmp_path, query, paging):
    declared = taking(*(parameter(name, "query", schema) for name, schema in query.items()))
    assert api_of(tmp_path, openapi({"/a": {"get": declared}})).operations[0].paging == paging


@pytest.mark.parametrize(
    ("reply", "pages"),
    [
        (None, 10),
        ({"type": "array"}, 10),
        ({"properties": {"rows": {"type": "array"}}}, 10),
        ({"properties": {"id": INTEGER, "tags": {"type": "array"}}}, 1),
        (STRING, 1),
    ],
)
def test_only_what_may_be_a_list_may_have_pages(tmp_path, reply, pages):
    catalog = catalog_of(tmp_path, swagger({"/a": {"get": {"responses": {"200": {"schema": reply}}}}}))
    assert checked(catalog, "GET", "/a").max_pages == pages


def test_a_lookup_by_post_with_a_described_reply_and_no_paging_has_one_page(tmp_path):
    document = swagger({"/a": {"post": {"responses": {"200": {"schema": {"type": "array"}}}}}})
    assert checked(catalog_of(tmp_path, document, read_only=["POST /a"]), "POST", "/a").max_pages == 1
