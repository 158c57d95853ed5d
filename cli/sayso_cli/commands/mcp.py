"""`sayso mcp`."""

from sayso_cli.options import DEFAULT_URL, TokenOption, UrlOption


def mcp(url: UrlOption = DEFAULT_URL, token: TokenOption = None) -> None:
    """Serve MCP on standard input and output, so that an agent can propose plans to a running Sayso."""
    import httpx2

    from sayso_cli.client.api import Client
    from sayso_query_api.mcp.tools import create_server

    # The terminal's client checks the address and the token. Nothing is sent until a tool is called.
    with Client(url, token) as client:
        http = httpx2.AsyncClient(base_url=client.url, headers=client.headers, trust_env=not client.local)
    create_server(http).run()
