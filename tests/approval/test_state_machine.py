"""Whatever is said, and however inputs are repeated, delayed and reordered, the promises hold."""

from collections import defaultdict

from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, precondition, rule

from sayso import limits
from sayso.contracts.commands import AskAgain, Command, Decide, Recover, Say, Stop, Submit, Undo
from sayso.contracts.events import PlanApproved, PlanExpired, PlanProposed, PlanRejected, PlanRequested, RunProgressed
from sayso.contracts.planning import Draft
from sayso.model.changes import PlanWarning
from sayso.model.runs import Reversal, StepRun
from sayso.model.sessions import RESTING
from sayso.model.steps import replace_references
from sayso.policy.rules import requirement
from sayso_approval.domain.decide import may_enter
from tests.approval.conversation import BOTH, BROKEN, REFUSED, SESSION, SKIPPED, UNKNOWN, Conversation, world
from tests.harness.client import create, delete, reference

LIST = {"method": "GET", "path": "/orders"}
# Every reference in these plans turns out as the name "a".
COPY = create(reference(1, "/0/name"))
WORDS = ["yes", "accept", "resend", "done", "no", "stop", "do it", "undo", "ask again", "custom", "modify less"]
WORDS += ["custom DELETE /orders/3", 'custom POST /orders {"name": "a"}', "modify drop 1"]
WORDS += ["json {}", 'json {"final_answer": "x"}']
PLANS = [[create("b"), delete(8)], [LIST, COPY, delete(8)], [create("a")]]
DRAFTS = [
    Draft(kind="plan", steps=[create("a"), delete(7)]),
    Draft(kind="plan", steps=[LIST], phase="resolution"),
    Draft(kind="plan", steps=[delete(13)]),
    Draft(kind="question", reply="Which?"),
    Draft(kind="answer", reply="Three."),
    Draft(kind="error", reply="Down."),
]
DENY = {"match": "DELETE /orders/13", "deny": True}
POLICIES = [
    [],
    [DENY, {"match": "*", "approvals": 0}],
    [DENY, {"match": "reads", "approvals": 0}],
    [DENY, {"match": "*", "approvals": 2}],
    [DENY, {"match": "*", "approvals": 2, "self_approval": False}],
]
UNDOABLE = StepRun(status="completed", attempts=1, undoable=True, reversal=Reversal(steps=[delete(1)]))
STALE = {"reason": "stale", "stale": [PlanWarning(kind="stale", step=1, text="It changed.")]}
PEOPLE = st.sampled_from(["ada", "bob", "cy"])
# Most inputs arrive at once, or the machine would seldom get as far as a failure.
PROMPTLY = st.sampled_from([True, True, True, False])


def request(call):
    filled = replace_references(call, lambda _: "a")
    return filled.method, filled.path, filled.path_params, filled.body


class Sessions(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.chat = Conversation()
        # Every input ever sent, with how much of the conversation its sender had seen. Any may be delivered again.
        self.sent = []
        self.delivered = set()
        # By task: the requests that may have taken effect, who edited it, and whether it was stopped or restored.
        self.written, self.editors = defaultdict(list), defaultdict(set)
        self.stopped, self.restored = set(), set()

    @initialize(
        policy=st.sampled_from(POLICIES), preview=st.sampled_from([False, False, True]), steps=st.sampled_from(PLANS)
    )
    def open(self, policy, preview, steps):
        self.shop = {"preview": preview}
        self.change_policy(policy)
        self.submit(steps, promptly=True)

    @rule(policy=st.sampled_from(POLICIES))
    def change_policy(self, policy):
        self.chat.world = world(policy=policy, shop=self.shop)

    @precondition(lambda self: self.chat.session.task)
    @rule()
    def restore(self):
        self.chat.restore()
        self.restored.add(self.chat.session.task_id)

    def send(self, input, promptly):
        self.sent.append((input, self.chat.session.seq))
        if promptly:
            self.deliver(*self.sent[-1])

    @rule(
        words=st.sampled_from(WORDS),
        name_plan=st.booleans(),
        over_http=st.booleans(),
        may_approve=st.booleans(),
        promptly=PROMPTLY,
    )
    def say(self, words, name_plan, over_http, may_approve, promptly):
        session = self.chat.session
        fields = {"plan_id": session.plan_id if name_plan else None, "seen": session.seq if over_http else None}
        self.send(self.chat.saying(words, BOTH if may_approve else ["request"], **fields), promptly)

    @rule(steps=st.sampled_from(PLANS), promptly=PROMPTLY)
    def submit(self, steps, promptly):
        self.send(Submit(**self.chat.stamp(), description="Do it", steps=steps), promptly)

    @precondition(lambda self: self.chat.session.plan)
    @rule(user=PEOPLE, steps=st.sampled_from(PLANS), then_vote=st.booleans())
    def edit(self, user, steps, then_vote):
        self.send(
            Submit(**self.chat.stamp(user), description="Do it", steps=steps, replaces=self.chat.session.plan.id), True
        )
        if then_vote and self.chat.session.plan:
            self.approve(user, promptly=True)

    @precondition(lambda self: self.chat.session.plan)
    @rule(user=PEOPLE, promptly=PROMPTLY)
    def approve(self, user, promptly):
        self.send(self.chat.deciding(user=user), promptly)

    @precondition(lambda self: self.chat.session.state == "awaiting_help")
    @rule(user=PEOPLE, action=st.sampled_from(["accept", "resend", "done", "give_up"]), promptly=PROMPTLY)
    def recover(self, user, action, promptly):
        roles = ["request"] if user == "ada" else BOTH
        self.send(Recover(**self.chat.stamp(user, roles), plan_id=self.chat.session.plan.id, action=action), promptly)

    @precondition(lambda self: self.chat.session.plan_id)
    @rule(kind=st.sampled_from([Stop, Undo, AskAgain]), promptly=PROMPTLY)
    def act_on_the_plan(self, kind, promptly):
        self.send(kind(**self.chat.stamp(), plan_id=self.chat.session.plan_id), promptly)

    @precondition(lambda self: self.chat.session.previewing)
    @rule(promptly=PROMPTLY)
    def preview(self, promptly):
        self.send(self.chat.previewed(), promptly)

    @precondition(lambda self: self.chat.session.plan)
    @rule(feedback=st.sampled_from([None, "other"]), promptly=PROMPTLY)
    def reject(self, feedback, promptly):
        self.send(self.chat.deciding("reject", user="bob", feedback=feedback), promptly)

    @precondition(lambda self: self.chat.session.state == "planning" and not self.chat.session.previewing)
    @rule(draft=st.sampled_from(DRAFTS), promptly=PROMPTLY)
    def plan(self, draft, promptly):
        plan_id = self.chat.last(PlanRequested).plan_id
        self.send(PlanProposed(id=f"d-{plan_id}", session_id=SESSION, plan_id=plan_id, draft=draft), promptly)

    @precondition(
        lambda self: self.chat.session.state == "executing" and self.chat.session.plan.id not in self.chat.runs
    )
    @rule(
        last=st.sampled_from([UNDOABLE, REFUSED, REFUSED, BROKEN, UNKNOWN, SKIPPED]),
        early=st.booleans(),
        promptly=PROMPTLY,
    )
    def execute(self, last, early, promptly):
        plan = self.chat.session.plan
        calls = plan.proposal.steps
        reports = [last] if early and last is not UNDOABLE else [*[UNDOABLE] * (len(calls) - 1), last]
        self.written[plan.task_id] += [
            request(call)
            for call, step in zip(calls, reports, strict=False)
            if call.write and (step is UNDOABLE or step.uncertain)
        ]
        self.send(RunProgressed(id=f"p-{plan.id}", session_id=SESSION, plan_id=plan.id, step=1), promptly)
        self.send(
            self.chat.ending(plan.id, *reports, values={"1:/0/name": "a"}, **STALE if last is SKIPPED else {}), promptly
        )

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
            timely = ("expired", "denied")
            assert all(
                each.metadata.get("reason") in timely or "restored" in each.content for each in chat.messages[said:]
            )
        elif isinstance(input, Submit) and not chat.session.receipt(input.id).refusal:
            self.editors[chat.session.task_id].add(input.user)
        self.delivered.add(input.id)
        for approved in chat.all(PlanApproved)[started:]:
            self.check_authority(approved)
            self.check_consent(approved, input, seen, before)
        self.stopped |= {plan.task_id for plan in chat.plans.values() if plan.stopped_by}

    def check_authority(self, approved):
        """Judged from the rules in force and from what the machine itself saw happen."""
        plan = self.chat.plans[approved.plan_id]
        proposal, task = plan.proposal, plan.task_id
        assert (approved.digest, task in self.stopped) == (proposal.digest, False)
        needed = requirement(self.chat.world.config.policy, proposal.steps)
        authors = set() if needed.self_approval else {"ada", *self.editors[task]}
        assert len(set(approved.approved_by) - authors) >= max(needed.approvals, proposal.policy.approvals)
        for number, call in enumerate(proposal.steps, 1):
            if call.write and (request(call) in self.written[task] or task in self.restored):
                assert approved.approved_by, "a rule approved a write that may be a repeat"
                assert any(warning.step == number for warning in proposal.warnings)

    def check_consent(self, approved, input, seen, before):
        plan = self.chat.plans[approved.plan_id]
        if isinstance(input, Say | Decide | Recover) and plan.proposal.policy.approvals:
            assert (before.plan.id, before.plan.proposal.digest) == (plan.id, approved.digest)
            # On NATS, naming the plan stands in for having seen it.
            named = input.plan_id is not None and getattr(input, "seen", None) is None
            assert seen >= before.presented_seq or named
            assert self.chat.now < before.deadline
            assert before.plan.help != "unknown" or "resend" in (
                getattr(input, name, "") for name in ("message", "action")
            )
        elif plan.proposal.policy.approvals:
            assert before.task.user_plan, "only a stored plan resumes by itself"
            assert not any(step.uncertain for step in input.steps)

    @invariant()
    def the_history_agrees_with_the_session(self):
        session, tasks = self.chat.session, self.chat.tasks.values()
        open_tasks = [task.id for task in tasks if task.status in ("waiting", "running")]
        assert open_tasks == ([session.task_id] if session.task or session.question else [])
        assert all(
            plan.id in self.chat.tasks[plan.task_id].plan_ids for plan in self.chat.plans.values() if plan.task_id
        )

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
