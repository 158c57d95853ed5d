"""`sayso chat`."""

from typing import Annotated
from uuid import UUID

import typer

from sayso_cli.options import DEFAULT_URL, TokenOption, UrlOption


def chat(
    url: UrlOption = DEFAULT_URL,
    token: TokenOption = None,
    session: Annotated[UUID | None, typer.Option(help="Return to this session instead of starting one.")] = None,
) -> None:
    """Talk to a running Sayso: ask, review each plan, and approve it or say what to change."""
    from sayso_cli.client.chat import run_chat

    if left_open := run_chat(url, token, str(session) if session else None):
        print(f"This task is still open. To return to it: sayso chat --session {left_open}")
