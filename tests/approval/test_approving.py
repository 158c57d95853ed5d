"""Keywords, feedback, expiry and the bounds of a conversation."""

import pytest

from sayso import limits
from sayso.contracts.events import PlanExpired, PlanRejected, PlanRequested
from tests.approval.conversation import Conversation, lines
from tests.harness.client import create, delete

LIST = {"method": "GET", "path": "/orders"}


@pytest.fixture
def pending():
    chat = Conversation()
    chat.say("Delete order 7")
    chat.draft(delete(7))
    return chat


@pytest.mark.parametrize("word", ["approve", "YES", " proceed. ", "Ok!", "confirm\r\n", "go   ahead", "yes !"])
def test_a_keyword_approves(pending, word):
    assert pending.say(word).state == "executing"
    assert pending.approved == [["DELETE /orders/7"]]


@pytest.mark.parametrize("word", ["no", "Reject.", "CANCEL!", " stop"])
def test_a_rejecting_word_discards(pending, word):
    assert pending.say(word).state == "idle"
    assert (pending.approved, pending.last(PlanRejected).reason) == ([], "rejected")


@pytest.mark.parametrize(
    "words", ["yes, but use 8", "don't approve", "ok?", "yesterday's orders", "yes yes", "y", "yes..."]
)
def test_anything_else_is_feedback(pending, words):
    assert pending.say(words).state == "planning"
    ask = pending.last(PlanRequested).ask
    assert (ask.cause, ask.message, ask.goal, ask.previous[0].path_params) == (
        "feedback",
        words,
        "Delete order 7",
        {"id": 7},
    )
    assert pending.approved == []


def test_the_plan_text_has_the_goal_the_phase_and_every_value():
    reply = Conversation().submit(create("x" * 5000, count=2**70)).reply
    for part in ("## 📋 Execution Plan", "**Goal:** Do it", "**Phase:** execution", "- API: `POST /orders`"):
        assert part in reply
    assert f'"name": "{"x" * 5000}"' in reply
    assert f'"count": {2**70}' in reply
    assert reply.endswith('Reply with "approve" to execute, or provide feedback to regenerate.**')


@pytest.mark.parametrize("stale", [{"plan_id": "another"}, {"seen": 1}, {"sent_at": "2030-01-01T00:00:00Z"}])
def test_a_keyword_for_another_plan_or_from_before_this_one_approves_nothing(pending, stale):
    turn = pending.say("yes", **stale)
    assert (turn.state, pending.approved) == ("awaiting_approval", [])
    assert "approved nothing" in turn.reply


def test_a_keyword_in_a_new_session_runs_nothing_and_is_no_task():
    chat = Conversation()
    turn = chat.say("yes")
    assert (turn.state, chat.events, chat.outcomes) == ("idle", [], [])
    assert {message.plan_id for message in chat.messages} == chat.plans.keys()


def test_expiry_is_checked_at_the_moment_of_approval(pending):
    approval = pending.deciding()
    pending.wait(3600)
    assert pending.apply(approval).state == "idle"
    assert "expired" in pending.session.receipt(approval.id).refusal.detail
    assert (pending.approved, len(pending.all(PlanExpired)), len(pending.outcomes)) == ([], 1, 1)


def test_a_plan_is_still_good_just_before_its_deadline(pending):
    assert pending.wait(3599, sweep=True).state == "awaiting_approval"
    assert pending.say("yes").state == "executing"


def test_a_plan_that_was_never_presented_cannot_be_approved(pending):
    assert pending.decide(digest=None) == "conflict"
    assert pending.decide(digest="0" * 64) == "conflict"
    assert pending.approved == []


def test_the_same_plan_again_is_said_and_bounded(pending):
    for _ in range(limits.REPEATS - 1):
        pending.say("not like that")
        assert pending.draft(delete(7)).reply.startswith("This is the same plan")
    pending.say("not like that")
    assert pending.draft(delete(7)).state == "idle"


def test_revisions_are_bounded(pending):
    states = [pending.say(f"use {number}").state for number in range(limits.REVISIONS + 1)]
    assert states == ["planning"] * limits.REVISIONS + ["idle"]


def test_rounds_of_lookups_are_bounded():
    chat = Conversation()
    chat.say("Find it")
    for _ in range(limits.LOOKUP_ROUNDS):
        chat.draft(LIST, phase="resolution")
        chat.say("yes")
        assert chat.run().state == "planning"
    assert len(chat.last(PlanRequested).lookups) == limits.LOOKUP_ROUNDS
    assert "rounds of lookups" in chat.draft(LIST, phase="resolution").reply


def test_an_answer_carries_on_from_the_question_and_its_lookups():
    chat = Conversation()
    chat.say("Delete the pot")
    lookup = chat.draft(LIST, phase="resolution").plan_id
    chat.say("yes")
    chat.run()
    assert chat.draft(kind="question", reply="Which?", memo={"asked": 1}).state == "idle"
    chat.say("the second")
    request = chat.last(PlanRequested)
    assert (request.ask.cause, request.ask.goal, request.ask.memo) == ("answer", "Delete the pot", {"asked": 1})
    assert request.lookups == [lookup]


@pytest.mark.parametrize(
    ("draft", "named"),
    [({"steps": [delete(7)], "phase": "resolution"}, "only lookups"), ({"steps": [delete("x")]}, "id")],
)
def test_the_planner_is_not_trusted(draft, named):
    chat = Conversation()
    chat.say("Do it")
    turn = chat.draft(**draft)
    assert (turn.state, turn.proposal) == ("failed", None)
    assert named in turn.reply


def test_a_silent_planner_ends_the_task():
    chat = Conversation()
    chat.say("Do it")
    assert chat.wait(600, sweep=True).state == "failed"
    assert chat.draft(delete(7)).proposal is None


def test_a_missing_credential_is_named_and_no_plan_is_offered():
    turn = Conversation(missing_credentials={"shop": ["SHOP_TOKEN"]}).submit(delete(7))
    assert (turn.state, turn.proposal) == ("failed", None)
    assert "SHOP_TOKEN" in turn.reply


def test_cancel_during_a_lookup_stops_what_would_follow():
    chat = Conversation()
    chat.say("Delete the pot")
    lookup = chat.draft(LIST, phase="resolution")
    chat.say("yes")
    assert chat.say("cancel", plan_id=lookup.plan_id).state == "executing"
    assert chat.run().state == "idle"


def test_messages_wait_for_a_run_up_to_a_bound(pending):
    pending.say("yes")
    for number in range(limits.QUEUED_MESSAGES):
        pending.say(f"then {number}")
    assert "already waiting" in pending.say("one more").reply
    pending.run()
    assert [request.ask.message for request in pending.all(PlanRequested)[1:]] == [f"then {n}" for n in range(5)]


def test_an_edited_lookup_is_still_a_lookup():
    chat = Conversation()
    chat.say("Delete the pot")
    old = chat.draft(LIST, phase="resolution")
    edited = chat.submit({**LIST, "query": {"state": "held"}}, replaces=old.plan_id)
    assert (edited.proposal.phase, lines(edited.proposal)) == ("resolution", ["GET /orders?state=held"])
    chat.submit(delete(7), replaces=old.plan_id)
    assert chat.session.receipts[-1].refusal.kind == "conflict"


def test_a_plan_too_large_to_show_in_full_is_refused():
    nested = [0] * 30_000
    for _ in range(25):
        nested = [nested]
    turn = Conversation().submit(create("x", extra={"deep": nested}))
    assert (turn.proposal, "Split it" in turn.reply) == (None, True)
