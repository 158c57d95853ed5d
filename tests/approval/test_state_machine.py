"""Whatever is said, and however inputs are repeated, delayed and reordered, the promises hold."""

from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, precondition, rule

from sayso import limits
from sayso.contracts.commands import Command, Decide, Say, Submit
from sayso.contracts.events import PlanApproved, PlanExpired, PlanProposed, PlanRejected, PlanRequested, RunProgressed
from sayso.contracts.planning import Draft
from sayso.model.sessions import RESTING
from sayso_approval.domain.decide import may_enter
from tests.approval.conversation import BROKEN, OK, REFUSED, SESSION, UNKNOWN, Conversation, world
from tests.harness.client import create, delete

WORDS = [
    "yes",
    "accept",
    "resend",
    "done",
    "no",
    "do it",
    "custom",
    "custom DELETE /orders/3",
    "modify less",
    "json {}",
]
WORDS += ['json {"final_answer": "x"}', "modify drop 1"]
DRAFTS = [
    Draft(kind="plan", steps=[create("a"), delete(7)]),
    Draft(kind="plan", steps=[{"method": "GET", "path": "/orders"}], phase="resolution"),
    Draft(kind="plan", steps=[delete(13)]),
    Draft(kind="question", reply="Which?"),
    Draft(kind="error", reply="Down."),
]
DENY = {"match": "DELETE /orders/13", "deny": True}
POLICIES = [[DENY], [DENY, {"match": "reads", "approvals": 0}], [DENY, {"match": "DELETE *", "approvals": 2}]]
# Most inputs arrive at once, or the machine would seldom get as far as a failure.
PROMPTLY = st.sampled_from([True, True, True, False])


class Sessions(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.chat = Conversation()
        # Every input ever sent, with how much of the conversation its sender had seen. Any may be delivered again.
        self.sent = []
        self.delivered = set()

    @initialize(policy=st.sampled_from(POLICIES))
    def open(self, policy):
        self.chat.world = world(policy=policy)
        self.submit(promptly=True)

    def send(self, input, promptly):
        self.sent.append((input, self.chat.session.seq))
        if promptly:
            self.deliver(*self.sent[-1])

    @rule(words=st.sampled_from(WORDS), name_plan=st.booleans(), over_http=st.booleans(), promptly=PROMPTLY)
    def say(self, words, name_plan, over_http, promptly):
        session = self.chat.session
        fields = {"plan_id": session.plan_id if name_plan else None, "seen": session.seq if over_http else None}
        self.send(self.chat.saying(words, **fields), promptly)

    @rule(promptly=PROMPTLY)
    def submit(self, promptly):
        self.send(Submit(**self.chat.stamp(), description="Do it", steps=[create("b"), delete(8)]), promptly)

    @precondition(lambda self: self.chat.session.plan)
    @rule(user=st.sampled_from(["ada", "bob"]), promptly=PROMPTLY)
    def approve(self, user, promptly):
        self.send(self.chat.deciding(user=user), promptly)

    @precondition(lambda self: self.chat.session.plan)
    @rule(feedback=st.sampled_from([None, "other"]), promptly=PROMPTLY)
    def reject(self, feedback, promptly):
        self.send(self.chat.deciding("reject", user="bob", feedback=feedback), promptly)

    @precondition(lambda self: self.chat.session.state == "planning")
    @rule(draft=st.sampled_from(DRAFTS), promptly=PROMPTLY)
    def plan(self, draft, promptly):
        plan_id = self.chat.last(PlanRequested).plan_id
        self.send(PlanProposed(id=f"d-{plan_id}", session_id=SESSION, plan_id=plan_id, draft=draft), promptly)

    @precondition(lambda self: self.chat.session.state == "executing")
    @rule(reports=st.sampled_from([(), (REFUSED,), (BROKEN,), (UNKNOWN,), (OK, REFUSED)]), promptly=PROMPTLY)
    def execute(self, reports, promptly):
        plan = self.chat.session.plan
        self.send(RunProgressed(id=f"p-{plan.id}", session_id=SESSION, plan_id=plan.id, step=1), promptly)
        self.send(self.chat.ending(plan.id, *reports[-len(plan.proposal.steps) :]), promptly)

    @rule(seconds=st.sampled_from([1, 700, 3700]), sweep=st.booleans())
    def wait(self, seconds, sweep):
        self.chat.wait(seconds, sweep=sweep)

    @rule(back=st.integers(0, 12))
    def deliver_late_or_again(self, back):
        self.deliver(*self.sent[-1 - back % len(self.sent)])

    def deliver(self, input, seen):
        chat = self.chat
        assert not isinstance(input, Command) or may_enter(chat.session, input)
        before, said, started = chat.session, len(chat.messages), len(chat.all(PlanApproved))
        chat.apply(input)
        if isinstance(input, Command) and input.id in self.delivered:
            assert all(message.metadata.get("reason") == "expired" for message in chat.messages[said:])
        self.delivered.add(input.id)
        for approved in chat.all(PlanApproved)[started:]:
            self.check_approval(approved, input, seen, before)

    def check_approval(self, approved, input, seen, before):
        plan = self.chat.plans[approved.plan_id]
        proposal = plan.proposal
        assert approved.digest == proposal.digest
        assert len(set(approved.approved_by)) >= proposal.policy.approvals
        assert "/orders/13" not in [call.target for call in proposal.steps]
        if isinstance(input, Say | Decide) and proposal.policy.approvals:
            assert (before.plan.id, before.plan.proposal.digest) == (plan.id, approved.digest)
            assert seen >= before.presented_seq or (isinstance(input, Decide) and input.digest == approved.digest)
            assert self.chat.now < before.deadline
            assert before.plan.help != "unknown" or input.message == "resend"
        elif proposal.policy.approvals:
            assert before.task.user_plan, "only a stored plan resumes by itself"
            assert not any(step.uncertain for step in input.steps)

    @invariant()
    def each_plan_has_one_fate(self):
        fates = [
            event.plan_id for event in self.chat.events if isinstance(event, PlanApproved | PlanRejected | PlanExpired)
        ]
        assert len(fates) == len(set(fates))

    @invariant()
    def one_plan_is_live_and_it_has_a_deadline(self):
        session = self.chat.session
        live = [plan.id for plan in self.chat.plans.values() if plan.status in ("pending", "approved", "in_progress")]
        assert live == ([] if session.state in RESTING else [session.plan.id])
        assert (session.task is None) == (session.state in RESTING)
        assert (session.deadline is None) == (session.task is None and session.question is None)
        assert not session.queued or session.state not in RESTING

    @invariant()
    def messages_are_numbered_rise_in_time_and_belong_to_plans(self):
        messages = self.chat.messages
        assert [message.metadata["seq"] for message in messages] == list(range(1, len(messages) + 1))
        assert [message.timestamp for message in messages] == sorted({message.timestamp for message in messages})
        assert {message.plan_id for message in messages} <= self.chat.plans.keys()

    @invariant()
    def a_task_has_one_row(self):
        rows = self.chat.outcomes
        assert len({row.task_id for row in rows}) == len(rows)
        assert all(0 <= row.lifelines_used <= limits.LIFELINES for row in rows)
        assert all(row.result == "failure" for row in rows if row.final_state["user_provided_plan"])


TestSessions = Sessions.TestCase
TestSessions.settings = settings(max_examples=150, stateful_step_count=30)
