"""Nothing between the plan and the API, the HTTP client included, changes a request."""

import json

from sayso.config.apis import ApiConfig
from sayso.openapi import Catalog
from tests.catalog.support import WAREHOUSE, sent
from tests.harness.target import Answer


def test_the_api_receives_each_warehouse_case_as_the_catalog_wrote_it(make_stack, target):
    cases = json.loads(WAREHOUSE.with_name("cases.json").read_text(encoding="utf-8"))
    steps = [case["step"] for case in cases if "sent" in case]
    steps.append({"method": "DELETE", "path": "/bins/{bin}", "path_params": {"bin": "../%2e:@é"}})
    catalog = Catalog({"shop": ApiConfig(spec=str(WAREHOUSE), base_url=target.url)})
    expected = [sent(catalog, **step) for step in steps]
    for request in expected:
        target.script(f"{request.method} {request.url.removeprefix(target.url).partition('?')[0]}", Answer(200, {}))

    config = f"[apis.shop]\nspec = '{WAREHOUSE}'\nbase_url = '{target.url}'\n"
    client = make_stack(config, replicas={"planner": 0}).client
    assert client.approve(client.submit(*steps))["state"] == "done"

    for request, received in zip(expected, target.requests, strict=True):
        is_json = request.headers.get("Content-Type") == "application/json"
        assert (received.method, target.url + received.path) == (request.method, request.url)
        assert received.body == (json.loads(request.body) if is_json else request.body)
        assert request.headers.items() <= received.headers.items()
