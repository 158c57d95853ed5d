"""Decides whether this executor runs an approved plan, now, later or never."""

import asyncio
import contextlib
from collections import Counter
from collections.abc import Iterator

from nats.aio.msg import Msg

from sayso.contracts.events import PlanApproved, RunProgressed, ending_of
from sayso.errors import StepError, UnavailableError
from sayso.infra.bus.delivery import BadMessageError, NotNowError, parse
from sayso.infra.runtime import logs
from sayso.model import ids
from sayso.model.formats import utc_now
from sayso.model.plans import Proposal, digest_of
from sayso.model.runs import Run
from sayso.model.sessions import SessionView
from sayso_executor import retries
from sayso_executor.runner import Runner, Tools

_PROGRESS_SECONDS = 1
_CROWDED_SECONDS = 0.5


class Executor:
    def __init__(self, tools: Tools) -> None:
        self._tools = tools
        self._running: Counter[str] = Counter()

    async def on_approved(self, message: Msg) -> None:
        approved = parse(PlanApproved, message)
        logs.about(session_id=approved.session_id, plan_id=approved.plan_id)
        store = self._tools.store
        # The event alone is not trusted: the session has to say that this plan is the one to run.
        stored = await store.sessions.get(approved.session_id, SessionView)
        record = stored.session.plan if stored and stored.session.state == "executing" else None
        if stored is None or record is None or record.id != approved.plan_id or record.proposal is None:
            if await store.runs.get(approved.plan_id) is None:
                raise BadMessageError("No session is waiting for this plan to run, so it was not.")
            return
        plan = record.proposal
        # A first delivery seldom has a run. If it has, the claim fails and the message comes again.
        run = await store.runs.get(approved.plan_id) if message.metadata.num_delivered > 1 else None
        # Even a run that has ended is saved again before it is announced: what was read may not be journaled yet.
        with self._room_for(plan):
            run = await self._own(approved, plan, run)
            await self._work(Runner(self._tools, plan, run, stored.session.retry_key, approved.start_by), run)
        await self._tools.bus.announce(ending_of(run))

    @contextlib.contextmanager
    def _room_for(self, plan: Proposal) -> Iterator[None]:
        """A plan for a crowded API goes back to the queue, so that one that hangs cannot take every worker."""
        apis = self._tools.config.apis
        needed = Counter({call.api for call in plan.steps} & apis.keys())
        if any(self._running[api] >= apis[api].max_concurrent_plans for api in needed):
            raise NotNowError(_CROWDED_SECONDS)
        self._running += needed
        try:
            yield
        finally:
            self._running -= needed

    async def _own(self, approved: PlanApproved, plan: Proposal, run: Run | None) -> Run:
        """The run under this executor's name. A new one is first stored with its first step's intent."""
        if run is None:
            run = Run.begin(approved.plan_id, approved.session_id, len(plan.steps), ids.fresh(), utc_now())
        else:
            await self._take_over(plan, run)
        if (index := run.current) is None:
            return run
        call = plan.steps[index]
        if objection := self._objection(approved, plan):
            run.stop(f"It was refused, and not sent: {objection}", write=call.write)
        elif run.steps[index].uncertain and not self._tools.config.apis[call.api].idempotency_header:
            run.stop("It was not tried again, since the API no longer has an idempotency_header.", write=True)
        return run

    async def _take_over(self, plan: Proposal, run: Run) -> None:
        if (wait := (run.deadline - utc_now()).total_seconds()) > 0:
            raise NotNowError(wait)
        for call, step in zip(plan.steps, run.steps, strict=False):
            if step.status == "in_progress":
                retries.judge(step, retries.ABANDONED, write=call.write)
                step.error = retries.ABANDONED.error
        if not await self._tools.store.runs.take_over(run, ids.fresh()):
            raise NotNowError(_CROWDED_SECONDS)

    def _objection(self, approved: PlanApproved, plan: Proposal) -> str | None:
        if digest_of(plan.steps) != approved.digest:
            return "the stored plan is not the one that was approved."
        try:
            if digest_of(self._tools.catalog.check(plan.steps)) == approved.digest:
                return None
        except StepError as error:
            return f"the plan no longer fits the API's document ({error})."
        return "the API's base URL, document or settings have changed since the plan was approved."

    async def _work(self, runner: Runner, run: Run) -> None:
        reporting = asyncio.create_task(self._report_progress(run))
        try:
            finished = await runner.finish()
        finally:
            reporting.cancel()
        if not finished:
            # The message stays in the queue until someone has seen the run end: its new owner may die too.
            raise NotNowError(_CROWDED_SECONDS)

    async def _report_progress(self, run: Run) -> None:
        """Only a run that keeps someone waiting is worth messages of its own."""
        reported = None
        while True:
            await asyncio.sleep(_PROGRESS_SECONDS)
            if (index := run.current) is not None and index != reported:
                reported = index
                event = RunProgressed(
                    id=f"progress:{run.plan_id}:{index}", session_id=run.session_id, plan_id=run.plan_id, step=index + 1
                )
                with contextlib.suppress(UnavailableError):
                    await self._tools.bus.announce(event)
