"""Reading plans, and deciding on them, outside a chat."""

import contextlib
import itertools
from collections.abc import Iterable, Iterator
from datetime import datetime
from typing import Any
from uuid import UUID

from rich.text import Text

from sayso.errors import SaysoError
from sayso.model.formats import utc_now
from sayso.model.plans import Proposal
from sayso.model.sessions import Turn
from sayso.render import plan_text, text
from sayso_cli.client.api import Client
from sayso_cli.client.feed import Feed
from sayso_cli.client.keyboard import Keyboard
from sayso_cli.client.markdown import table
from sayso_cli.client.screen import Screen

Plan = dict[str, Any]

_SHORTEST_PREFIX = 4
_RECENT = 1000


def waiting_plans(client: Client) -> Iterator[Plan]:
    return (plan for plan in client.pages("/plans", "plans", status="pending") if plan["proposal"])


def find_plan(client: Client, name: str) -> Plan:
    """`name` is an id, or the start of a pending or recent plan's id."""
    try:
        plan_id = str(UUID(name))
    except ValueError:
        plan_id = _complete(client, name.lower())
    plan: Plan = client.get(f"/plans/{plan_id}")
    return plan


def _complete(client: Client, prefix: str) -> str:
    if len(prefix) < _SHORTEST_PREFIX:
        raise SaysoError(f"Give at least the first {_SHORTEST_PREFIX} characters of the plan's id.")
    plans = itertools.chain(waiting_plans(client), itertools.islice(client.pages("/plans", "plans"), _RECENT))
    found: list[str] = sorted({plan["id"] for plan in plans if plan["id"].startswith(prefix)})
    if not found:
        raise SaysoError(f"No pending or recent plan has an id that starts with {prefix}. See `sayso pending`.")
    if len(found) > 1:
        raise SaysoError(f"Several plans start with {prefix}: {', '.join(found)}. Give more of the id.")
    return found[0]


def print_waiting(plans: Iterable[Plan]) -> None:
    screen = Screen()
    if rows := [_row(plan) for plan in plans]:
        screen.console.print(table([Text(name) for name in ("Plan", "From", "Left", "Needs", "Goal", "Calls")], rows))
    else:
        screen.note("Nothing is waiting for a decision.", "")


def _row(plan: Plan) -> list[Text]:
    proposal = Proposal.model_validate(plan["proposal"])
    calls = Text("\n").join(
        Text(text.visible(f"{call.method} {call.target}"), "bold red" if call.method == "DELETE" else "")
        for call in proposal.steps
    )
    missing = proposal.policy.approvals - len(proposal.approved_by)
    needs = "help" if plan["help"] else f"{missing} approval{'s' * (missing != 1)}"
    cells = (plan["id"][:8], plan["user"], _time_left(proposal.expires_at), needs, proposal.goal)
    return [*(Text(text.visible(" ".join(cell.split()))) for cell in cells), calls]


def _time_left(deadline: datetime) -> str:
    seconds = int((deadline - utc_now()).total_seconds())
    if seconds <= 0:
        return "expired"
    if seconds < 120:
        return f"{seconds} s"
    return f"{seconds // 60} min" if seconds < 7200 else f"{seconds // 3600} h"


def print_plan(plan: Plan) -> None:
    facts = {
        "Plan": plan["id"],
        "Session": plan["session_id"],
        "From": f"{plan['user']}, at {plan['created_at'][:19].replace('T', ' ')} UTC",
        "Request": plan["request"],
        "Status": plan["status"] + (f" ({plan['reason']})" if plan["reason"] else ""),
        "Decisions": ", ".join(f"{vote['user']}: {vote['decision']}" for vote in plan["votes"]),
        "After the failure of": plan["follows"],
    }
    proposal = Proposal.model_validate(plan["proposal"]) if plan["proposal"] else None
    if proposal:
        facts["Digest"] = proposal.digest
    if proposal and plan["status"] == "pending":
        facts["Time left"] = _time_left(proposal.expires_at)
    screen = Screen()
    screen.markdown("\n".join(f"**{name}:** {text.inline(fact)}" for name, fact in facts.items() if fact))
    if proposal:
        # Without the closing request for a reply, which only a chat can take.
        screen.markdown(plan_text.plan_text(proposal, prompt=False))
    if plan["help"] == "unknown":
        screen.note("The first call was sent before, and may have taken effect.\n", "bold yellow")
    if plan["results"] and plan["status"] not in ("pending", "rejected"):
        screen.markdown("\n".join(["**Results:**", "", *map(_result, itertools.count(1), plan["results"])]))


def _result(number: int, result: dict[str, Any]) -> str:
    details = (result["status"], result["http_status"] and f"HTTP {result['http_status']}", result["error"])
    return f"{number}. {text.inline(', '.join(filter(None, details)))}"


def require_pending(plan: Plan) -> None:
    if plan["status"] != "pending":
        why = f" ({plan['reason']})" if plan["reason"] else ""
        raise SaysoError(f"This plan is {plan['status']}{why}, so there is nothing to decide. See `sayso pending`.")


def confirmed() -> bool:
    keyboard = Keyboard()
    keyboard.discard_typed()
    try:
        return keyboard.read("Approve? [y/N] ").strip().lower() in ("y", "yes")
    except EOFError:
        return False


def decide(client: Client, plan: Plan, decision: str, feedback: str | None = None) -> Turn:
    """Sends the decision, for the digest that `plan` holds, and shows what follows from it."""
    body = {"decision": decision, "digest": plan["proposal"] and plan["proposal"]["digest"], "feedback": feedback}
    earlier = client.messages(client.turn(plan["session_id"]).plan_id or plan["id"])
    seen = earlier[-1].metadata["seq"] if earlier else 0
    screen = Screen(client.get("/me")["user"])
    with contextlib.closing(Feed(client, plan["session_id"], seen)) as feed:
        turn = screen.follow(feed, lambda: client.post(f"/plans/{plan['id']}/decision", **body))
    if turn.proposal and turn.proposal.plan_id != plan["id"]:
        screen.note(f"To approve the new plan: sayso approve {turn.proposal.plan_id[:8]}")
    if turn.state == "awaiting_help":
        screen.note(f"To help, as the one who asked: sayso chat --session {turn.session_id}")
    return turn
