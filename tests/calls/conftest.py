from contextlib import AsyncExitStack

import pytest

from sayso.config import load_config
from sayso.openapi import load_catalog
from sayso_executor.http import ApiClient
from tests.calls.api import Client, Server, api_table
from tests.calls.harbour import table
from tests.harness.target import Target


@pytest.fixture
async def server():
    yield (server := await Server().start())
    await server.stop()


@pytest.fixture
async def elsewhere():
    yield (server := await Server().start())
    await server.stop()


@pytest.fixture
async def connect(tmp_path, server):
    """Makes a client for `server`, with more lines for its table in sayso.toml."""
    async with AsyncExitStack() as stack:

        async def connect(settings="", url=None):
            (tmp_path / "sayso.toml").write_text(api_table(tmp_path, url or server.url) + settings)
            config = load_config(tmp_path / "sayso.toml")
            catalog = load_catalog(config)
            return Client(await stack.enter_async_context(ApiClient(config, catalog)), catalog)

        yield connect


@pytest.fixture
async def client(connect):
    return await connect()


HARBOUR_SETTINGS = """
read_only = ["POST /notes/search"]
job_seconds = 3
max_concurrent_plans = 1
headers = { X-Tenant = "${TENANT}", X-Api-Key = "${HARBOUR_KEY}" }
"""


@pytest.fixture(scope="session")
def hooks():
    with Target() as target:
        yield target


@pytest.fixture(scope="session")
def _harbour(make_session_stack, shared_target, hooks):
    users = """
        [users]
        ada = { token = "ada-token-for-the-tests", roles = ["request", "approve"] }
        bob = { token = "bob-token-for-the-tests", roles = ["approve"] }
    """
    config = table(shared_target, HARBOUR_SETTINGS) + table(shared_target, name="other")
    config += table(shared_target, name="charts", document="openapi32.yaml")
    config += f'{users}\n[[policy]]\nmatch = "GET /jobs/666"\ndeny = true\n[[webhooks]]\nurl = "{hooks.url}/hook"\n'
    stack = make_session_stack(config, env={"TENANT": "acme-corp", "HARBOUR_KEY": "k3y-Vb72nHs5eRt9"})
    stack.client, stack.bob = stack.as_user("ada-token-for-the-tests"), stack.as_user("bob-token-for-the-tests")
    return stack


@pytest.fixture
def harbour(_harbour, target):
    """All the services, with one plan at a time for the API `harbour`. What the last test killed is started again."""
    yield _harbour.start()
    _harbour.client.http.post("/api/v3/resume", json={})
