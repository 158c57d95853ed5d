"""The user's answer to a request for help."""

import re
from collections.abc import Sequence
from typing import Any, cast

from sayso.contracts.commands import Command, Say
from sayso.errors import SaysoError
from sayso.model.plans import Proposal
from sayso.model.renumbering import without_steps
from sayso.model.steps import Step
from sayso.render import text
from sayso_approval.domain import keywords, planning, proposing, voting
from sayso_approval.domain.change import Change, RefusedError
from sayso_approval.domain.recovery import parsing, prompt
from sayso_approval.domain.session import Option

_OPTION = re.compile(r"[\s\ufeff]*((?a:modify|custom|json))(?![\w-])[.!]?[ \t]*:?(.*)", re.IGNORECASE | re.DOTALL)
_BY_NUMBER = {"1": "accept", "2": "modify", "3": "custom", "4": "json"}
_PROMPTS = {
    "modify": "Send your changes, one per line: `2: METHOD /path {json}` replaces step 2, `drop 2` removes it, "
    "and plain words go to the planner.",
    "custom": "Send your steps, one per line, in plain words or as `METHOD /path {json}`.",
    "json": "Paste a JSON object with `final_answer`, or with `steps`.",
}
_STALE = "That was not an answer to the question that is open now, so it did nothing."


def on_message(change: Change, say: Say) -> None:
    change.hear(say, say.message)
    help, word = prompt.open_help(change), keywords.keyword(say.message)
    if not help.unknown and not help.expecting:
        word = _BY_NUMBER.get(word, word)
    try:
        if not _answers_this_question(change, say, word):
            raise SaysoError(_STALE)
        _act(change, say, word)
    except (SaysoError, RefusedError) as error:
        expecting = prompt.open_help(change).expecting
        question = _PROMPTS[expecting] if expecting else prompt.options_text(change)
        # This becomes the turn's reply, so it has to say what the question was.
        parts = (text.inline(text.shorten(str(error), 2000)), "" if expecting else help.report, question)
        change.say("error", "\n\n".join(filter(None, parts)))
    else:
        if change.session.state != "awaiting_help":
            change.session.answered = keywords.signature(say)
            keywords.hold_against_double_tap(change, say)


def _answers_this_question(change: Change, say: Say, word: str) -> bool:
    session, named = change.session, {None, change.plan.id}
    if word in keywords.REJECTING:
        return say.plan_id in (*named, session.plan_id)
    # The failed plan's id names the question too, but not for words that could be a repeat of what started that plan.
    if word not in keywords.APPROVING and session.answered != keywords.signature(say):
        named.add(session.plan_id)
    return say.plan_id in named and keywords.sent_after_presentation(session, say)


def _act(change: Change, say: Say, word: str) -> None:
    unknown = prompt.open_help(change).unknown
    if word in keywords.REJECTING:
        give_up(change, say)
    elif unknown and word == "done":
        _mark_done(change, say)
    elif word in ("accept", "resend", *keywords.APPROVING):
        check_acceptable(change, knowingly=word == "resend")
        accept(change, say)
    else:
        _take_option(change, word if word in _PROMPTS else say.message)


def check_acceptable(change: Change, *, knowingly: bool = False) -> None:
    if prompt.open_help(change).unknown and not knowingly:
        raise RefusedError(
            "conflict",
            "That call may already have happened. Only the word resend, in its session, sends it again.",
        )
    _check_lifelines(change)
    if change.plan.proposal is None:
        raise RefusedError("conflict", "There is no suggested plan to accept. Choose another option.")


def _check_lifelines(change: Change) -> None:
    if not change.task.lifelines_left:
        raise RefusedError("conflict", "That would need a lifeline.")


def accept(change: Change, command: Command) -> None:
    """The suggested plan becomes the pending one, with this person's approval if they may give it."""
    change.task.lifelines_used += 1
    change.task.help = None
    change.update_plan(help=None)
    change.session.plan_id, change.session.state = change.plan.id, "awaiting_approval"
    proposal = voting.pending(change)
    if proposal.policy.approvals == 0:
        return voting.start(change, "Accepted, and approved by policy.")
    try:
        voting.check_voter(change, command)
    except RefusedError:
        return proposing.present(change, proposal, preface="Accepted. It now needs someone else's approval.")
    return voting.approve(change, command)


def give_up(change: Change, command: Command) -> None:
    help = prompt.open_help(change)
    voting.record_rejection(change, command)
    change.discard_plan("rejected", "The suggested plan was discarded.")
    notice = "Gave up: nothing more will be sent."
    change.say("result", f"{notice}\n\n{help.report}")
    change.end_task("failed", "given_up", notice)


def _mark_done(change: Change, say: Say) -> None:
    help = prompt.open_help(change)
    notice = f"{text.inline(say.user)} marked the step as done, so it is not sent again."
    if len(help.remaining) == 1:
        change.discard_plan("superseded", "The step will not be repeated.")
        change.say("result", f"{notice} That was the last step.")
        return change.end_task("done", "marked_done", notice)
    rest = proposing.prepare(change, change.task.goal, without_steps(help.remaining, {1}))
    _replace_suggestion(change)
    return proposing.present(change, rest, preface=f"{notice} These steps remain.")


def _take_option(change: Change, message: str) -> None:
    help = prompt.open_help(change)
    option, content = _split_option(message, help.expecting)
    _check_lifelines(change)
    change.task.help = help.model_copy(update={"expecting": option})
    if not content.strip():
        return change.say("notice", _PROMPTS[option], expecting=option)
    if option == "json":
        return _take_json(change, content)
    lines = parsing.read_lines(content, change.world.catalog, help.remaining[0].api)
    supplied = {"option": option, "steps": content.strip().splitlines()}
    if option == "custom":
        return _take_steps(change, parsing.in_order(lines), supplied)
    steps, words = parsing.apply_changes(help.remaining, lines)
    if not words:
        return _take_steps(change, steps, supplied)
    return modify_in_words(change, "\n".join(words), steps, supplied)


def modify_in_words(change: Change, words: str, steps: Sequence[Step], supplied: dict[str, Any]) -> None:
    _check_lifelines(change)
    _use_lifeline(change, supplied)
    change.task.message = words
    planning.request(change, cause="feedback", previous=steps, memo={})


def _split_option(message: str, expecting: Option | None) -> tuple[Option, str]:
    if found := _OPTION.fullmatch(message):
        option = cast(Option, found[1].lower())
        # A step in plain words may well begin with "modify".
        if (option, expecting) != ("modify", "custom") or not found[2].partition("\n")[0].strip():
            return option, found[2]
    if expecting:
        return expecting, message
    if parsing.looks_like_json(message):
        return "json", message
    raise SaysoError("That is none of the options. To ask for something else, cancel first.")


def _take_json(change: Change, content: str) -> None:
    supplied, plan = parsing.read_json(content)
    if plan.final_answer is None:
        return _take_steps(change, plan.steps, supplied)
    change.task.lifelines_used += 1
    change.task.user_plan = supplied
    change.discard_plan("superseded", "The suggested plan was set aside for the user's own answer.")
    change.say("result", f"{prompt.USING_STORED}\n\n**Your answer:**\n\n{text.block(plan.final_answer)}")
    return change.end_task("failed", "user_answer", plan.final_answer)


def _take_steps(change: Change, lines: Sequence[Step | str], supplied: dict[str, Any]) -> None:
    steps = [line for line in lines if isinstance(line, Step)]
    if len(steps) == len(lines):
        return take_plan(change, proposing.prepare(change, change.task.goal, steps), supplied)
    _use_lifeline(change, supplied)
    change.task.message = "\n".join(line for line in lines if isinstance(line, str))
    return planning.request(change, lines, cause="request", previous=[], memo={})


def take_plan(change: Change, proposal: Proposal, supplied: dict[str, Any]) -> None:
    _check_lifelines(change)
    proposal = proposing.in_place_of(prompt.open_help(change), proposal)
    _use_lifeline(change, supplied)
    proposing.present(change, proposal, preface=prompt.USING_STORED)


def _use_lifeline(change: Change, supplied: dict[str, Any]) -> None:
    task = change.task
    task.lifelines_used += 1
    task.user_plan, task.on_user_plan = supplied, True
    task.help = prompt.open_help(change).model_copy(update={"expecting": None})
    _replace_suggestion(change)


def _replace_suggestion(change: Change) -> None:
    old = change.close_plan("rejected", "superseded")
    change.open_plan(change.task.goal, follows=old.follows)
    planning.say_replaced(change, old.id)
