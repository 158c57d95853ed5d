"""Runs one approved plan. A step is sent only by whoever has stored the intent to send it."""

import asyncio
import json
from dataclasses import dataclass
from datetime import datetime, timedelta

import structlog
from prometheus_client import Counter

from sayso import limits
from sayso.config import Config
from sayso.contracts.events import RunProgressed
from sayso.errors import SaysoError, UnavailableError
from sayso.infra.bus.client import Bus
from sayso.infra.bus.delivery import NotNowError
from sayso.infra.runtime import tracing
from sayso.infra.runtime.service import until_available
from sayso.infra.store import Store
from sayso.model import ids
from sayso.model.formats import utc_now
from sayso.model.plans import Call, Proposal
from sayso.model.replies import Attempt, Reply
from sayso.model.runs import LateResult, Run, StepRun
from sayso.model.steps import Reference, follow_pointer, references, replace_references
from sayso.openapi import Catalog
from sayso.policy import rules
from sayso.render import text
from sayso_executor import retries, summary
from sayso_executor.http import ApiClient

log = structlog.get_logger()

# Time to store the intent and the result, on top of the call's own timeout.
GRACE_SECONDS = 3
# Summaries travel in one NATS message, so only the last steps get one.
_SUMMARISED_STEPS = 5
_CALLS = Counter("sayso_calls", "Attempts at calls to an API.", ["api", "verdict"])


@dataclass(frozen=True)
class Tools:
    config: Config
    catalog: Catalog
    store: Store
    bus: Bus
    client: ApiClient
    stopping: asyncio.Event


class Runner:
    def __init__(self, tools: Tools, plan: Proposal, run: Run, retry_key: str | None, start_by: datetime) -> None:
        self._tools = tools
        self._plan = plan
        self._run = run
        self._retry_key = retry_key
        self._start_by = start_by
        # The step whose result is in memory but not yet stored. It is stored with the next step's intent.
        self._unsaved: int | None = None

    async def finish(self) -> bool:
        """Work until the run has ended and is stored. False if another executor has it."""
        run = self._run
        while (index := run.current) is not None:
            if self._tools.stopping.is_set():
                await self._save(lease_seconds=0)
                raise NotNowError(0.2)
            if self._too_late_to_start(run.steps[0]):
                run.stop("It was not sent: no executor started it in time, and the approval is stale.", write=False)
                break
            try:
                call = self._filled(index)
            except SaysoError as error:
                run.stop(f"It was not sent. {text.shorten(str(error), 1000)}", write=self._plan.steps[index].write)
                break
            if not await self._try(index, call):
                return False
        return await self._save(lease_seconds=0)

    def _too_late_to_start(self, first: StepRun) -> bool:
        return not first.attempts and utc_now() > self._start_by

    def _filled(self, index: int) -> Call:
        call = self._plan.steps[index]
        if not references(call):
            return call
        call = self._tools.catalog.recheck(replace_references(call, self._value_of))
        if self._plan.policy.approvals < rules.requirement(self._tools.config.policy, [call]).approvals:
            raise SaysoError("With its values filled in, the policy asks for more approval than the plan had.")
        self._run.steps[index].sent, self._run.steps[index].target = call, text.shorten(call.target, 300)
        return call

    def _value_of(self, reference: Reference) -> object:
        try:
            return self._run.values[reference.key]
        except KeyError:
            raise SaysoError(
                f"The reply to step {reference.step} has nothing at {reference.pointer or 'its root'}, "
                f"or more than {limits.PLAN_BYTES // 1024} KiB."
            ) from None

    async def _try(self, index: int, call: Call) -> bool:
        """One attempt, and the wait after it if it is to be repeated. False if the run was lost."""
        run, step, api = self._run, self._run.steps[index], self._tools.config.apis[call.api]
        if call.write and api.idempotency_header and not step.idempotency_key:
            step.idempotency_key = (index == 0 and self._retry_key) or ids.derived(run.plan_id, str(index))
        untried = step.model_copy()
        step.status, step.attempts, step.sent_at = "in_progress", step.attempts + 1, utc_now()
        if not await self._claim(api.timeout_seconds):
            return False
        # The claim may have waited out an outage, so the reasons not to send are looked at again.
        if self._tools.stopping.is_set() or (index == 0 and self._too_late_to_start(untried)):
            run.steps[index] = untried
            return True
        with tracing.span(f"{call.method} {call.path}"):
            attempt = await self._tools.client.send(call, plan=self._plan, idempotency_key=step.idempotency_key)
        stalled = utc_now() > run.deadline
        _CALLS.labels(call.api, attempt.verdict).inc()
        log.info("called", step=index + 1, verdict=attempt.verdict, status=attempt.reply and attempt.reply.status)
        delay = retries.judge(step, attempt, write=call.write)
        await self._note(index, attempt)
        if stalled and (following := run.current) is not None:
            reason = "Its executor was paused past its deadline, and so went no further."
            run.stop(reason, write=self._plan.steps[following].write)
        elif delay is not None:
            if not await self._save(lease_seconds=delay + GRACE_SECONDS):
                return False
            await retries.pause(delay, self._tools.stopping)
        return True

    async def _claim(self, timeout_seconds: float) -> bool:
        """Store the intent, again if that took so long that the call could outlast the claim."""
        while await self._save(lease_seconds=timeout_seconds + GRACE_SECONDS):
            if utc_now() + timedelta(seconds=timeout_seconds + 1) <= self._run.deadline:
                return True
        return False

    async def _note(self, index: int, attempt: Attempt) -> None:
        step, reply = self._run.steps[index], attempt.reply
        self._unsaved = index
        step.answered_at, step.error = utc_now(), text.shorten(attempt.error, 1000)
        step.http_status, step.summary, step.reply, step.reply_id = None, "", None, None
        if reply is None:
            return
        step.http_status = reply.status
        if step.status == "completed":
            self._keep_values(index + 1, reply)
            if index >= len(self._run.steps) - _SUMMARISED_STEPS and reply.kind != "empty":
                step.summary = summary.summarise(reply)
        elif excerpt := summary.excerpt(reply):
            step.summary = text.block(excerpt)
        await until_available(lambda: self._tools.store.runs.keep_reply(self._run, index, reply))

    def _keep_values(self, number: int, reply: Reply) -> None:
        """With these in the run, whoever carries it on needs no reply."""
        for reference in {found for call in self._plan.steps[number:] for found in references(call)}:
            if reference.step != number or reply.kind not in ("json", "text"):
                continue
            try:
                values = {**self._run.values, reference.key: follow_pointer(reply.body, reference.pointer)}
            except LookupError:
                continue
            if len(json.dumps(values)) <= limits.PLAN_BYTES:
                self._run.values = values

    async def _save(self, lease_seconds: float) -> bool:
        """Waits out an outage, since giving up would turn a known result into an unknown one."""
        while True:
            self._run.deadline = utc_now() + timedelta(seconds=lease_seconds)
            try:
                saved = await self._tools.store.runs.save(self._run)
                if not saved and self._unsaved is not None:
                    await self._keep_as_evidence(self._unsaved + 1, self._run.steps[self._unsaved])
            except UnavailableError as error:
                log.warning("cannot store the run yet", cause=str(error))
                await asyncio.sleep(0.5)
            else:
                self._unsaved = None
                return saved

    async def _keep_as_evidence(self, number: int, step: StepRun) -> None:
        run, runs = self._run, self._tools.store.runs
        stored = await runs.get(run.plan_id)
        if step.http_status is None or stored is None or stored.steps[number - 1].status != "unknown":
            return
        await runs.keep_late(run.plan_id, LateResult(step=number, result=step))
        await self._tools.bus.announce(
            RunProgressed(
                id=f"late:{run.plan_id}:{number}",
                session_id=run.session_id,
                plan_id=run.plan_id,
                step=number,
                late_status=step.http_status,
            )
        )
