"""`sayso pending`, `show`, `approve` and `reject`."""

import json
import sys
from typing import Annotated

import typer

from sayso.errors import SaysoError
from sayso_cli.options import DEFAULT_URL, JsonOption, TokenOption, UrlOption

PlanArgument = Annotated[str, typer.Argument(metavar="PLAN_ID", help="The plan's id, or the start of it.")]


def pending(url: UrlOption = DEFAULT_URL, token: TokenOption = None, as_json: JsonOption = False) -> None:
    """List the plans that wait for a decision, newest first."""
    from sayso_cli.client import api, review

    with api.Client(url, token) as client:
        plans = list(review.waiting_plans(client))
    if as_json:
        print(json.dumps(plans))
    else:
        review.print_waiting(plans)


def show(
    plan_id: PlanArgument, url: UrlOption = DEFAULT_URL, token: TokenOption = None, as_json: JsonOption = False
) -> None:
    """Show a plan in full: its calls, who decided, and how each call went."""
    from sayso_cli.client import api, review

    with api.Client(url, token) as client:
        plan = review.find_plan(client, plan_id)
    if as_json:
        print(json.dumps(plan))
    else:
        review.print_plan(plan)


def approve(
    plan_id: PlanArgument,
    yes: Annotated[bool, typer.Option("--yes", "-y", help="Do not ask first.")] = False,
    url: UrlOption = DEFAULT_URL,
    token: TokenOption = None,
) -> None:
    """Show a plan, approve exactly that, and follow its run. Exits 1 if a call fails."""
    from sayso_cli.client import api, review

    with api.Client(url, token) as client:
        plan = review.find_plan(client, plan_id)
        review.require_pending(plan)
        if not plan["proposal"]:
            raise SaysoError("This plan is still being made. Try again when `sayso pending` lists it.")
        review.print_plan(plan)
        if not yes and sys.stdin.isatty() and not review.confirmed():
            raise SaysoError("Not approved. The plan is still pending.")
        turn = review.decide(client, plan, "approve")
    if turn.state in ("awaiting_help", "failed"):
        raise typer.Exit(1)


def reject(
    plan_id: PlanArgument,
    feedback: Annotated[str | None, typer.Option(help="What to change. Sayso plans again from it.")] = None,
    url: UrlOption = DEFAULT_URL,
    token: TokenOption = None,
) -> None:
    """Discard a pending plan."""
    from sayso_cli.client import api, review

    with api.Client(url, token) as client:
        plan = review.find_plan(client, plan_id)
        review.require_pending(plan)
        review.decide(client, plan, "reject", feedback or None)
