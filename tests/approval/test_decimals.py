"""A decimal keeps its digits through storage, the digest and the plan's text."""

from hypothesis import given
from hypothesis import strategies as st

from sayso.model import jsontext
from sayso.model.plans import digest_of
from sayso.model.steps import Step
from tests.approval.conversation import Conversation
from tests.harness.client import create

NUMBERS = st.from_regex(r"-?(0|[1-9][0-9]{0,20})(\.[0-9]{1,25})([eE][+-]?[0-9]{1,2})?", fullmatch=True)


@given(NUMBERS, st.text())
def test_any_decimal_is_written_as_it_was_read(number, words):
    text = f'{{"method":"POST","path":"/a","body":[{number},{jsontext.dumps(words)}]}}'
    stored = jsontext.to_json(jsontext.from_json(Step, text))
    assert jsontext.dumps(jsontext.from_json(Step, stored).body) == f"[{number}, {jsontext.dumps(words)}]"


def test_the_plan_shows_the_digits_and_the_digest_covers_them():
    chat = Conversation()
    turn = chat.submit(create("a", price=jsontext.loads("19.90"), rate=1e-7))
    assert ('"price": 19.90' in turn.reply, digest_of(chat.session.plan.proposal.steps)) == (True, turn.proposal.digest)
    assert Conversation().submit(create("a", price=19.9, rate=1e-7)).proposal.digest != turn.proposal.digest
