"""`sayso plan`."""

import json
import os
import sys
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from typing import TYPE_CHECKING, Annotated

import typer

from sayso import limits
from sayso.errors import SaysoError
from sayso.render.text import inline
from sayso_cli.options import DEFAULT_CONFIG, ConfigOption, JsonOption

if TYPE_CHECKING:
    from sayso.config import Config
    from sayso.contracts.planning import Draft
    from sayso.model.plans import Proposal
    from sayso.openapi import Catalog
    from sayso_planner.interface import Planner


def plan(
    request: Annotated[list[str], typer.Argument(help="A request in plain words, or - to read one per line.")],
    config: ConfigOption = DEFAULT_CONFIG,
    as_json: JsonOption = False,
) -> None:
    """Show the first plan for a request. Calls no API and needs no server."""
    import asyncio

    from sayso.config import load_config
    from sayso.openapi import load_catalog
    from sayso_planner.choose import choose_planner

    settings = load_config(config)
    catalog = load_catalog(settings)
    _warn_of_unset_credentials(settings)
    planner = choose_planner(settings, catalog)
    show = _print_json if as_json else _print_text
    failed = False
    with asyncio.Runner() as runner:
        for message in _messages(request):
            draft = runner.run(_draft(message, planner))
            show(_proposal(draft, catalog, settings) if draft.kind == "plan" else draft.reply)
            failed |= draft.kind == "error"
    if failed:
        raise SaysoError("The planner failed; its reply says why.")


def _messages(words: list[str]) -> Iterator[str]:
    lines = sys.stdin.buffer if words == ["-"] else [os.fsencode(" ".join(words))]
    return (line.decode("utf-8-sig", "replace").strip() for line in lines)


def _warn_of_unset_credentials(settings: "Config") -> None:
    for name, api in settings.apis.items():
        if unset := [variable for variable in api.credential_variables() if not os.environ.get(variable)]:
            typer.echo(f"sayso: warning: calls to {name} will need {', '.join(unset)}, which is not set.", err=True)


async def _draft(message: str, planner: "Planner") -> "Draft":
    from sayso.contracts.planning import Ask, Draft

    if not message:
        return Draft(kind="no_plan", reply="The request is empty. Say what you want done.")
    if len(message.encode()) > limits.MESSAGE_BYTES:
        return Draft(kind="no_plan", reply=f"The request is over {limits.MESSAGE_BYTES // 1024} KiB. Shorten it.")
    return await planner.plan(Ask(message=message), [])


def _proposal(draft: "Draft", catalog: "Catalog", settings: "Config") -> "Proposal | str":
    """Or the reason why the policy denies it."""
    from sayso.model import ids
    from sayso.model.plans import Proposal, digest_of
    from sayso.policy import rules

    calls = catalog.check(draft.steps)
    try:
        requirement = rules.requirement(settings.policy, calls)
    except rules.DeniedError as denial:
        return inline(str(denial))
    return Proposal(
        plan_id=ids.fresh(),
        goal=draft.goal,
        phase=draft.phase,
        steps=calls,
        next=draft.next,
        digest=digest_of(calls),
        expires_at=datetime.now(UTC) + timedelta(seconds=settings.approval.ttl_seconds),
        policy=requirement,
    )


def _print_json(answer: "Proposal | str") -> None:
    fields = {"steps": [], "reply": answer} if isinstance(answer, str) else answer.model_dump(mode="json")
    print(json.dumps(fields), flush=True)


def _print_text(answer: "Proposal | str") -> None:
    from sayso.render.plan_text import plan_text
    from sayso_cli.client.screen import Screen

    # Nothing here can be approved, so the closing invitation to approve is left out.
    Screen().markdown(answer if isinstance(answer, str) else plan_text(answer, prompt=False))
