"""A plan as a person reads it."""

import json

from sayso.model.plans import Call, Proposal
from sayso.model.steps import leaves
from sayso.render import text


def plan_text(proposal: Proposal, *, prompt: bool = True) -> str:
    parts = [
        "## 📋 Execution Plan",
        f"**Goal:** {text.inline(proposal.goal)}",
        f"**Phase:** {proposal.phase}",
        "**Planned Steps:**",
        steps_text(proposal.steps),
    ]
    if proposal.next:
        routes = ", ".join(text.code(f"{route.method} {route.path}") for route in proposal.next)
        parts.append(f"**Expected next, approved separately:** {routes}")
    if proposal.policy.rules:
        parts.append(policy_text(proposal))
    if prompt and proposal.policy.approvals:
        review = 'Please review the plan above. Reply with "approve" to execute, or provide feedback to regenerate.'
        parts += ["---", f"**{review}**"]
    return "\n\n".join(parts)


def policy_text(proposal: Proposal) -> str:
    policy = proposal.policy
    rules = ", ".join(map(text.code, policy.rules))
    if not policy.approvals:
        return f"**Policy:** approved by rule {rules}."
    needs = f"{policy.approvals} approval{'s' * (policy.approvals > 1)}"
    whose = "" if policy.self_approval else ", not the requester's"
    so_far = ", ".join(map(text.inline, proposal.approved_by)) or "nobody"
    return f"**Policy:** {needs}{whose}, by rule {rules}. Approved so far by {so_far}."


def steps_text(calls: list[Call]) -> str:
    return "\n\n".join(_step_text(number, call) for number, call in enumerate(calls, 1))


def _step_text(number: int, call: Call) -> str:
    label = f"{number}. "
    lines = [
        f"- API: {text.code(f'{call.method} {call.target}')}",
        f"- Server: {text.inline(call.api)}, at {text.code(call.base_url)}",
        f"- Effect: {_effect(call)}",
        *_values("Parameters", _parameters(call)),
    ]
    if call.headers:
        lines += _values("Headers", call.headers)
    if call.body is not None:
        lines += _values("Body", call.body)
    if call.sources:
        lines.append("- Values:")
        lines += (
            f"  - {text.code(pointer.split('/', 2)[-1])} = {_short(value)}: {text.inline(source.note)}"
            for pointer, value in leaves(call)
            if (source := call.sources.get(pointer))
        )
    title = text.inline(call.description) or text.code(f"{call.method} {call.path}")
    return "\n".join([label + title, *(" " * len(label) + line for line in lines)])


def _effect(call: Call) -> str:
    if call.write:
        return "**deletes**" if call.method == "DELETE" else "**writes**"
    return f"reads only, up to {call.max_pages} pages" if call.max_pages > 1 else "reads only"


def _parameters(call: Call) -> dict[str, object]:
    if call.path_params.keys() & call.query.keys():
        return {"path": call.path_params, "query": call.query}
    return {**call.path_params, **call.query}


def _values(name: str, value: object) -> list[str]:
    if value == {}:
        return [f"- {name}: `{{}}`"]
    return [f"- {name}:", *(f"  {line}" for line in text.json_block(value).split("\n"))]


def _short(value: object) -> str:
    """The value stands in full just above."""
    return text.inline(text.shorten(json.dumps(value, ensure_ascii=False), 80))
