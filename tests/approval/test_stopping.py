"""Stopping a run, settling an unknown outcome, and plans whose caller stays in charge."""

import pytest

from sayso.contracts.commands import Recover, Stop
from sayso.contracts.events import PlanRequested
from tests.approval.conversation import BROKEN, OK, REFUSED, SKIPPED, UNKNOWN, Conversation
from tests.harness.client import create, delete

LIST = {"method": "GET", "path": "/orders"}


@pytest.fixture
def running():
    chat = Conversation()
    chat.submit(delete(1), delete(2), delete(3))
    chat.decide()
    return chat


@pytest.mark.parametrize("word", ["stop", "Cancel!", None])
def test_a_stopped_plan_fails_and_says_what_ran(running, word):
    plan_id = running.session.plan_id
    running.say(word) if word else running.command(Stop, user="bob", plan_id=plan_id)
    assert running.session.plan.stopped_by == ("ada" if word else "bob")
    turn, plan = running.run(OK, SKIPPED, reason="stopped"), running.plans[plan_id]
    assert (turn.state, plan.status, plan.reason) == ("failed", "failed", "stopped")
    assert plan.step_statuses == ["completed", "skipped", "skipped"]
    assert ("1 of 3 steps ran" in turn.reply, "/orders/1" in turn.reply, "/orders/2" in turn.reply) == (
        True,
        True,
        False,
    )
    assert (running.task.status, running.task.calls) == ("stopped", ["DELETE /orders/1"])


@pytest.mark.parametrize("in_time", [True, False])
def test_a_stop_after_the_last_call_keeps_the_result(running, in_time):
    plan_id = running.session.plan_id
    if not in_time:
        running.run()
    assert running.command(Stop, plan_id=plan_id) is None
    turn = running.run() if in_time else running.say("stop")
    assert (turn.state, turn.reply.count("had already run"), "**Done:**" in turn.reply) == ("done", 1, True)


def test_a_stop_offers_no_retry_and_drops_what_was_queued(running):
    running.say("and order 4")
    running.say("stop")
    turn = running.run(OK, UNKNOWN)
    assert (turn.state, "Check whether it took effect" in turn.reply) == ("failed", True)
    assert (running.all(PlanRequested), running.task.status) == ([], "unknown")


def test_a_stop_that_names_a_lookup_ends_what_followed_from_it():
    chat = Conversation(policy=[{"match": "*", "approvals": 0}])
    chat.say("Delete the mug")
    lookup = chat.draft(LIST, phase="resolution").plan_id
    chat.run()
    chat.command(Stop, plan_id=lookup)
    assert (chat.draft(delete(7)).state, chat.approved) == ("idle", [["GET /orders"]])


def test_a_stop_of_another_task_leaves_this_one_running(running):
    old = running.run().plan_id
    running.submit(delete(9)), running.decide()
    assert (running.command(Stop, plan_id=old), running.session.plan.stopped_by) == ("conflict", None)


def test_an_approver_settles_an_unknown_outcome_and_the_record_says_who():
    chat = Conversation()
    chat.submit(create("a")), chat.decide(), chat.run(UNKNOWN)
    suggestion = chat.session.plan.id
    assert chat.command(Recover, user="bob", roles=["approve"], plan_id=suggestion, action="done") is None
    assert (chat.session.state, chat.plans[suggestion].settled_by, chat.task.status) == ("done", "bob", "done")
    assert chat.command(Recover, plan_id=suggestion, action="resend") == "conflict"


def test_a_typed_answer_cannot_answer_the_next_failure_too(running):
    running.run(UNKNOWN)
    suggestion = running.session.plan.id
    assert running.command(Recover, plan_id=suggestion, action="accept") == "conflict"
    assert running.command(Recover, plan_id=suggestion, action="resend") is None
    running.run(UNKNOWN)
    assert (running.command(Recover, plan_id=suggestion, action="resend"), len(running.approved)) == ("conflict", 2)


def test_bad_content_is_refused_with_the_cause_and_costs_nothing(running):
    running.run(REFUSED)
    assert running.command(Recover, plan_id=running.session.plan_id, action="json", content="{oops") == "invalid"
    assert ("line 1" in running.session.receipts[-1].refusal.detail, running.session.task.lifelines_used) == (True, 0)


def test_without_replanning_a_rejection_goes_back_with_its_reason():
    chat = Conversation()
    plan_id = chat.submit(delete(7), replan=False).plan_id
    chat.decide("reject", user="bob", feedback="Still needed")
    assert (chat.session.state, chat.plans[plan_id].reason, chat.all(PlanRequested)) == ("idle", "rejected", [])
    assert "Still needed" in chat.session.reply


@pytest.mark.parametrize(
    ("report", "state"), [(REFUSED, "failed"), (BROKEN, "awaiting_help"), (UNKNOWN, "awaiting_help")]
)
def test_without_replanning_only_a_write_that_may_have_happened_asks_for_help(report, state):
    chat = Conversation()
    chat.submit(create("a"), replan=False), chat.decide()
    turn, last = chat.run(report), chat.messages[-1].metadata
    assert (turn.state, turn.proposal, "needs" in last) == (state, None, state == "awaiting_help")
    assert (last["ended"].status, last["results"][0].status) == ("failed", report.status)
