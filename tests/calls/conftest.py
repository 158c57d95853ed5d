from contextlib import AsyncExitStack

import pytest

from sayso.config import load_config
from sayso.openapi import load_catalog
from sayso_executor.http import ApiClient
from tests.calls.api import Client, Server, api_table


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
