"""One API's document URL is down when a service starts."""

import pytest

from sayso.config.apis import ApiConfig
from sayso.errors import ConfigError
from sayso.openapi import Catalog
from tests.catalog.support import checked, openapi, refusal, serving, write
from tests.harness.client import create
from tests.harness.processes import eventually
from tests.harness.stack import shop
from tests.harness.target import Answer

DOCUMENT = openapi({"/a": {"get": {}}})


def test_the_others_work_and_it_is_loaded_once_it_is_back(tmp_path, monkeypatch):
    monkeypatch.setattr("sayso.openapi.catalog._RETRY_SECONDS", 0.01)
    status = 503
    with serving(lambda *_: (status, DOCUMENT)) as url:
        catalog = Catalog({"late": ApiConfig(spec=url), "shop": ApiConfig(spec=write(tmp_path, DOCUMENT))})
        catalog.keep_loading()
        before = catalog.operations
        assert checked(catalog, "GET", "/a", api="shop").api == "shop"
        assert "late cannot be used until its document loads" in refusal(catalog, "GET", "/a", api="late")
        assert "answered 503" in catalog.unavailable["late"]
        assert "api: is required" in refusal(catalog, "GET", "/a")
        status = 200
        eventually(lambda: not catalog.unavailable, what="the document loaded")
    assert checked(catalog, "GET", "/a", api="late").api == "late"
    assert ([each.api for each in catalog.operations], len(before)) == (["late", "shop"], 1)


def test_the_services_start_without_it_and_use_it_later(make_stack, target):
    status, document = 503, openapi({"/kettles": {"get": {"summary": "List kettles"}}})
    with serving(lambda *_: (status, document)) as url:
        stack = make_stack(shop(target, f'[apis.late]\nspec = "{url}"\nbase_url = "{target.url}"'))
        client = stack.client
        assert client.approve(client.submit(create("mug") | {"api": "shop"}))["state"] == "done"
        steps = [{"api": "late", "method": "GET", "path": "/kettles"}]
        refused = client.http.post("/api/v3/plans", json={"description": "List them", "steps": steps})
        assert "late cannot be used until its document loads" in refused.json()["detail"]
        status = 200
        eventually(lambda: stack.logs().count("an API's document is loaded") == 4, what="every service loaded it")
    target.script("GET /kettles", Answer(200, []))
    assert client.approve(client.chat("List kettles"))["state"] == "done"
    assert target.requests[-1].path == "/kettles"


def test_a_missing_file_or_no_api_at_all_is_still_an_error(tmp_path):
    with pytest.raises(ConfigError, match="no such file"):
        Catalog({"a": ApiConfig(spec=write(tmp_path, DOCUMENT)), "b": ApiConfig(spec=str(tmp_path / "absent"))})
    with serving(lambda *_: (503, {})) as url, pytest.raises(ConfigError, match="answered 503"):
        Catalog({"a": ApiConfig(spec=url)})
