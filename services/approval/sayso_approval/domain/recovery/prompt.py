"""Asking the user for help after a failure. `answering` takes it from there."""

from sayso import limits
from sayso.errors import SaysoError
from sayso.model.plans import Proposal
from sayso.render import plan_text, text
from sayso_approval.domain import proposing
from sayso_approval.domain.change import Change
from sayso_approval.domain.session import Help

USING_STORED = "[USING STORED PLAN] Using user-provided plan from previous lifeline..."

_OPTIONS = """\
1. `accept` the suggested plan (Enter in the terminal)
2. `modify` it: then your changes, one step per line
3. `custom`: then your own steps, one per line, in plain words or as `METHOD /path {json}`
4. `json`: then an object with your own `final_answer`, or with `steps`

Or `cancel` to give up."""

_UNKNOWN_OPTIONS = """\
- `done` if it took effect: it is not sent again
- `resend` to send it again, knowing that it could then happen twice
- `cancel` to give up

`modify`, `custom` and `json` also work, each followed by your own steps or answer."""


def open_help(change: Change) -> Help:
    assert change.task.help is not None
    return change.task.help


def suggestion(change: Change, help: Help) -> Proposal:
    return proposing.prepare(change, change.task.goal, help.remaining, help.phase, help.next)


def ask_for_help(change: Change, preface: str = "") -> None:
    help = open_help(change)
    change.open_plan(change.task.goal, help="unknown" if help.unknown else "failed", follows=help.plan_id)
    change.session.plan_id = help.plan_id
    change.enter("awaiting_help", change.world.config.approval.ttl_seconds)
    try:
        proposal = proposing.attach(change, suggestion(change, help))
    except SaysoError as error:
        suggested = f"There is no plan to suggest. {text.inline(text.shorten(str(error), 2000))}"
    else:
        title = "What `resend` would send" if help.unknown else "Suggested plan"
        suggested = f"**{title}:**\n\n{plan_text.steps_text(proposal.steps)}"
        if proposal.policy.rules and proposal.policy.approvals:
            suggested += f"\n\n{plan_text.policy_text(proposal)}"
    content = "\n\n".join(filter(None, (preface, help.report, suggested, options_text(change))))
    change.say("help", content, unknown=help.unknown, proposal=change.session.turn().proposal)
    change.mark_presented()


def options_text(change: Change) -> str:
    left = change.task.lifelines_left
    if not left:
        return "No lifelines are left. Reply `done` if it took effect, or `cancel` to give up."
    options = _UNKNOWN_OPTIONS if open_help(change).unknown else _OPTIONS
    return f"**Options** ({left} of {limits.LIFELINES} lifelines left):\n\n{options}"
