"""How a run reads for a person."""

from collections.abc import Sequence
from http import HTTPStatus

from sayso.model.plans import Call, Proposal
from sayso.model.runs import StepReport
from sayso.render import text

_ADVICE = {
    401: "The API did not accept its credentials. The operator has to correct them before a retry can work.",
    403: "The API's credentials lack the right to do this.",
    404: "What the step names may be gone, or named wrongly.",
}


def progress(calls: Sequence[Call], number: int) -> str:
    call = calls[number - 1]
    return f"Step {number} of {len(calls)} is running: {_request(call, StepReport())}"


def late_reply(number: int, status: int) -> str:
    return f"A reply to step {number} came after its outcome was declared unknown: {_status(status)}."


def success(proposal: Proposal, steps: Sequence[StepReport]) -> str:
    heading = "Looked up for" if proposal.phase == "resolution" else "Done"
    parts = [f"**{heading}:** {text.inline(text.shorten(proposal.goal, 300))}", _done(proposal.steps, steps)]
    shown = [(number, step.summary) for number, step in enumerate(steps, 1) if step.summary]
    for number, summary in shown:
        parts += [f"**Reply to step {number}:**", summary] if len(steps) > 1 else [summary]
    if shown and proposal.phase == "execution":
        parts.append(f"In full: `GET /api/v3/plans/{proposal.plan_id}/steps/{shown[-1][0]}/reply`")
    return "\n\n".join(parts)


def failure(proposal: Proposal, steps: Sequence[StepReport], index: int) -> str:
    call, step = proposal.steps[index], steps[index]
    what = f"Step {index + 1} of {len(steps)}"
    heading = f"{what} has an unknown outcome: it may have happened" if step.status == "unknown" else f"{what} failed"
    facts = [f"- Request: {_request(call, step)}"]
    if call.description:
        facts.insert(0, f"- Step: {text.inline(text.shorten(call.description, 200))}")
    if step.http_status:
        facts.append(f"- Status: {_status(step.http_status)}")
    if step.error:
        facts.append(f"- Cause: {text.inline(step.error)}")
    parts = [f"## {heading}", "\n".join(facts), step.summary, _advice(step)]
    if index:
        parts += ["**Already done, and not repeated:**", _done(proposal.steps, steps[:index])]
    return "\n\n".join(filter(None, parts))


def _advice(step: StepReport) -> str:
    if step.status == "unknown":
        return "**Check whether it took effect.** Sayso will not send it again by itself."
    if step.uncertain:
        return "**It may have happened all the same:** this error does not prove otherwise. Check before you retry."
    return _ADVICE.get(step.http_status or 0, "")


def _done(calls: Sequence[Call], steps: Sequence[StepReport]) -> str:
    lines = []
    for number, (call, step) in enumerate(zip(calls, steps, strict=False), 1):
        title = f"{text.inline(text.shorten(call.description, 120))}: " if call.description else ""
        lines.append(f"{number}. {title}{_request(call, step)} → {_status(step.http_status or 0)}")
    return "\n".join(lines)


def _request(call: Call, step: StepReport) -> str:
    return text.code(text.shorten(f"{call.method} {step.target or call.target}", 300))


def _status(code: int) -> str:
    try:
        return f"{code} {HTTPStatus(code).phrase}"
    except ValueError:
        return str(code)
