import pytest
from aiohttp.test_utils import TestClient, TestServer

from sayso.config import Config
from sayso.openapi import load_catalog
from sayso_cli.demo import DOCUMENT
from sayso_cli.demo.api import create_app


@pytest.fixture
async def api():
    async with TestClient(TestServer(create_app())) as client:
        yield client


async def ids(reply):
    return [pokemon["id"] for pokemon in await reply.json()]


@pytest.mark.parametrize(
    ("term", "found"), [("Metapod", [11]), (" mew ", [151]), ("char", [4, 5, 6]), ("Missingno", [])]
)
async def test_search_prefers_the_exact_name(api, term, found):
    assert await ids(await api.post("/pokemon/search", json={"searchterm": term})) == found


async def test_the_watchlist_changes_once_for_each_request(api):
    assert await ids(await api.get("/watchlist")) == [11, 25, 133, 143]
    assert [(await api.delete("/watchlist/11")).status for _ in range(2)] == [200, 404]
    assert [(await api.post("/watchlist", json={"pokemon_id": 14})).status for _ in range(2)] == [201, 409]
    assert await ids(await api.get("/watchlist")) == [25, 133, 143, 14]
    assert (await api.get("/pokemon/152")).status == 404


@pytest.mark.parametrize("body", [b"", b"[]", b"\xff", b'{"searchterm": 1, "pokemon_id": true}'])
@pytest.mark.parametrize(("path", "field"), [("/pokemon/search", "searchterm"), ("/watchlist", "pokemon_id")])
async def test_a_bad_body_is_refused_by_name(api, path, field, body):
    reply = await api.post(path, data=body)
    assert reply.status == 400
    assert field in (await reply.json())["message"]


def test_the_document_describes_every_route():
    config = Config.model_validate({"apis": {"demo": {"spec": str(DOCUMENT), "base_url": "http://127.0.0.1:1"}}})
    catalog = load_catalog(config)
    routes = {(route.method, route.resource.canonical) for route in create_app().router.routes()}
    served = {(method, path) for method, path in routes if method != "HEAD" and path != "/openapi.yaml"}
    assert {(operation.method, operation.path) for operation in catalog.operations} == served
    assert not catalog.warnings
