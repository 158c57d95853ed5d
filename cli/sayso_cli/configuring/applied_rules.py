"""Says, for `sayso plan`, what each rule of the policy makes of each step."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from sayso.config.approval import Rule
from sayso.model.plans import Call, Quorum, describe
from sayso.policy import rules


@dataclass(frozen=True)
class Verdict:
    step: int
    # The rule's place in the policy, from 1, and its name. None for a step to which no rule applies.
    number: int | None
    rule: str | None
    applies: bool
    text: str


def verdicts(policy: Sequence[Rule], calls: Sequence[Call], user: str, groups: Sequence[str]) -> Iterator[Verdict]:
    """Leaves out the rules whose method and path do not fit the step."""
    for step, call in enumerate(calls, 1):
        any_applies = False
        for number, rule in enumerate(policy, 1):
            if not rules.applies(rule.model_copy(update={"when": None}), call):
                continue
            applies = rules.applies(rule, call, user, groups)
            any_applies |= applies
            why = _condition(rule, rules.condition_holds(rule, call, user, groups))
            text = f"applies{why}, and {_effect(rule)}" if applies else f"does not apply{why}"
            yield Verdict(step, number, rules.name_of(rule), applies, text)
        if policy and not any_applies:
            yield Verdict(step, None, None, False, "no rule applies, so it needs 1 approval")


def _condition(rule: Rule, holds: bool | None) -> str:
    if rule.when is None:
        return ""
    outcome = "cannot be worked out for this step" if holds is None else f"is {str(holds).lower()}"
    return f", since its condition {outcome}"


def _effect(rule: Rule) -> str:
    if rule.deny:
        return "denies it"
    if not rule.approvals:
        return "asks for no approval"
    needed = describe([Quorum(approvals=rule.approvals, approvers=rule.approvers)])
    return f"asks for {needed}" + ("" if rule.self_approval else ", not the requester's")
