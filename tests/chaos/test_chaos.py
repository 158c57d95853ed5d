"""A short chaos run, and proof that its checker can fail."""

import copy

import pytest

from tests.chaos.checker import check
from tests.chaos.run import arena

pytestmark = pytest.mark.full


@pytest.fixture(scope="module")
def place(tmp_path_factory):
    with arena(tmp_path_factory.mktemp("chaos")) as place:
        yield place


@pytest.fixture(scope="module")
def result(place):
    return place.run(seed=1, tasks=96, rounds=1)


def broken(evidence):
    return {name: cases for name, cases in check(evidence).items() if cases}


@pytest.mark.timeout(600)
def test_the_guarantees_hold_while_every_part_is_killed_and_frozen(result):
    assert len(result.faults) == 13
    for seen in ("forbidden", "shown_before", "stale_warnings", "undo"):
        assert any(getattr(story, seen) for story in result.evidence.stories), f"no user met {seen}"
    assert len(result.evidence.received) > 96
    assert broken(result.evidence) == {}


@pytest.mark.timeout(600)
def test_executors_that_lose_their_records_are_caught_repeating_writes(place):
    assert "repeated writes" in broken(place.run(seed=2, tasks=40, rounds=0, plant=True).evidence)


def _last_done(evidence):
    return [story for story in evidence.stories if story.state == "done"][-1]


def _first_call(story):
    return next(iter(story.approved))


def _repaint(evidence):
    evidence.replaced = dict.fromkeys(evidence.replaced, "purple")


@pytest.mark.parametrize(
    ("violation", "tamper"),
    [
        ("calls without approval", lambda evidence, story: evidence.received.append("DELETE /orders/1 null")),
        ("calls without approval", lambda evidence, story: story.approved.update({_first_call(story): 10**6})),
        ("calls after a stop", lambda evidence, story: story.forbidden.add(_first_call(story))),
        ("calls during a pause", lambda evidence, story: evidence.pauses.append((0, float("inf")))),
        ("wrong previews", lambda evidence, story: story.wrong_previews.append("white was shown as red")),
        ("writes over an unseen change", lambda evidence, story: _repaint(evidence)),
        ("undos to a wrong value", lambda evidence, story: _repaint(evidence)),
        ("accepted requests lost", lambda evidence, story: story.accepted.append("never handled")),
        ("accepted requests lost", lambda evidence, story: evidence.received.remove(_first_call(story))),
        ("sessions stuck", lambda evidence, story: story.live.pop()),
        ("sessions stuck", lambda evidence, story: evidence.restless.append(story.session_id)),
        ("gaps or duplicates in messages", lambda evidence, story: evidence.stored[story.session_id].pop(1)),
        ("gaps or duplicates in messages", lambda evidence, story: story.live.insert(0, story.live[0])),
        ("gaps or duplicates in messages", lambda evidence, story: evidence.published[story.session_id].pop()),
        ("tasks without exactly one CSV row", lambda evidence, story: evidence.rows.append(story.session_id)),
        ("tasks without exactly one CSV row", lambda evidence, story: evidence.rows.remove(story.session_id)),
    ],
)
def test_each_check_notices_its_violation(result, violation, tamper):
    evidence = copy.deepcopy(result.evidence)
    tamper(evidence, _last_done(evidence))
    assert violation in broken(evidence)
