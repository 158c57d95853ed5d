"""Tells the configured receivers when a plan needs a person. Signed as the Standard Webhooks specification says."""

import base64
import contextlib
import hmac
import html
import json
import time
from collections.abc import AsyncIterator
from dataclasses import replace
from datetime import datetime
from typing import Any, Literal
from urllib.parse import quote

import aiohttp
import structlog
from nats.aio.msg import Msg
from pydantic import BaseModel

from sayso.config import Config
from sayso.config.notifications import WebhookConfig
from sayso.config.section import check_url
from sayso.config.variables import expand
from sayso.errors import ConfigError
from sayso.infra.bus import subjects, topology
from sayso.infra.bus.delivery import BadMessageError, NotNowError, parse
from sayso.infra.runtime.service import Runtime
from sayso.infra.store.history import Plans
from sayso.model import ids
from sayso.model.formats import Timestamp, utc_now
from sayso.model.messages import Message
from sayso.model.plans import Proposal
from sayso.render.text import shorten, visible

log = structlog.get_logger()

_RETRY_SECONDS = (1, 5, 30, 120, 600, 1800)
_TIMEOUT_SECONDS = 10
_SLACK_STEPS = 5


class Notice(BaseModel):
    """What a receiver is told. Bodies and replies stay out of it, for those who may read the plan."""

    need: Literal["decision", "help"]
    plan_id: str
    session_id: str
    user: str
    url: str
    goal: str | None = None
    steps: list[dict[str, str]] = []
    expires_at: Timestamp | None = None


class Receiver:
    def __init__(self, number: int, settings: WebhookConfig) -> None:
        """Raises ConfigError if a variable is unset, or holds what cannot be used."""
        # The address is a secret, so logs and errors call it by this name.
        self.name = f"webhooks[{number}]"
        self._format = settings.format
        try:
            self._url = check_url(expand(settings.url, f"{self.name}.url").strip())
        except ValueError as error:
            raise ConfigError(f"{self.name}.url {error}.") from None
        secret = expand(settings.secret or "", f"{self.name}.secret").strip()
        try:
            self._key = base64.b64decode(secret[6:] + "==") if secret.startswith("whsec_") else secret.encode()
        except ValueError:
            raise ConfigError(f"{self.name}.secret: what follows whsec_ must be base64.") from None

    async def post(self, client: aiohttp.ClientSession, id: str, at: datetime, notice: Notice) -> tuple[str, float]:
        """Why it failed, or nothing; and how long the receiver asks to be left alone."""
        payload = _for_slack(notice) if self._format == "slack" else _as_event(notice, at)
        body = json.dumps(payload).encode()
        try:
            async with client.post(
                self._url, data=body, headers=self._headers(id, body), allow_redirects=False
            ) as reply:
                wait = reply.headers.get("Retry-After", "")
                failure = "" if 200 <= reply.status < 300 else f"status {reply.status}"
                return failure, float(wait) if wait.isdecimal() else 0
        except (aiohttp.ClientError, TimeoutError) as error:
            return type(error).__name__, 0

    def _headers(self, id: str, body: bytes) -> dict[str, str]:
        now = str(int(time.time()))
        headers = {
            "Content-Type": "application/json",
            "User-Agent": "sayso",
            "webhook-id": id,
            "webhook-timestamp": now,
        }
        if self._key:
            signature = hmac.digest(self._key, f"{id}.{now}.".encode() + body, "sha256")
            headers["webhook-signature"] = f"v1,{base64.b64encode(signature).decode()}"
        return headers


class Notifier:
    """Handles the sessions' messages for one receiver."""

    def __init__(self, receiver: Receiver, client: aiohttp.ClientSession, config: Config, plans: Plans) -> None:
        self._receiver = receiver
        self._client = client
        self._plans = plans
        self._inbox = (config.http.public_url or "http://127.0.0.1:8000").rstrip("/")
        self._ttl_seconds = config.approval.ttl_seconds

    async def handle(self, delivery: Msg) -> None:
        message = parse(Message, delivery)
        notice = _notice(message, subjects.user_of(delivery.subject.rpartition(".")[0]), self._inbox)
        tries = delivery.metadata.num_delivered
        if notice is None or (utc_now() - message.timestamp).total_seconds() > self._ttl_seconds:
            return
        if tries > 1 and await self._is_decided(notice):
            return
        id = ids.derived("notice", notice.session_id, str(message.metadata["seq"]))
        failure, asked = await self._receiver.post(self._client, id, message.timestamp, notice)
        if not failure:
            return
        if tries > len(_RETRY_SECONDS):
            raise BadMessageError(f"{self._receiver.name} was tried {tries} times, the last with {failure}.")
        log.warning("webhook failed", webhook=self._receiver.name, cause=failure, plan_id=notice.plan_id)
        raise NotNowError(max(_RETRY_SECONDS[tries - 1], min(asked, _RETRY_SECONDS[-1])))

    async def _is_decided(self, notice: Notice) -> bool:
        # Help with no plan to suggest names the plan that failed, whose status says nothing of the help.
        plan = await self._plans.get(notice.plan_id)
        return plan is not None and plan.status != "pending" and bool(notice.steps)


@contextlib.asynccontextmanager
async def attach(runtime: Runtime, config: Config) -> AsyncIterator[None]:
    """Each receiver has a consumer of its own, so one that is down neither delays nor repeats another's notices."""
    receivers = [Receiver(number, settings) for number, settings in enumerate(config.webhooks, 1)]
    async with aiohttp.ClientSession(
        connector=aiohttp.TCPConnector(limit=0),
        cookie_jar=aiohttp.DummyCookieJar(),
        timeout=aiohttp.ClientTimeout(total=_TIMEOUT_SECONDS),
    ) as client:
        for number, receiver in enumerate(receivers, 1):
            consumer = topology.WEBHOOKS
            if number > 1:
                consumer = replace(consumer, name=f"{consumer.name}-{number}")
            runtime.bus.consume(consumer, Notifier(receiver, client, config, runtime.store.plans).handle, at_once=16)
        yield


def _notice(message: Message, user: str, inbox: str) -> Notice | None:
    kind, shown = message.metadata.get("kind"), message.metadata.get("proposal")
    if kind not in ("plan", "help"):
        return None
    # A very large plan's message comes without its proposal.
    proposal = Proposal.model_validate(shown) if shown else None
    if kind == "plan" and not (proposal.policy.approvals if proposal else message.metadata["state"]):
        return None
    plan_id = proposal.plan_id if proposal else message.plan_id
    notice = Notice(
        need="help" if kind == "help" else "decision",
        plan_id=plan_id,
        session_id=message.metadata["session_id"],
        user=user,
        url=f"{inbox}/#/plans/{quote(plan_id)}",
    )
    if proposal:
        notice.goal, notice.expires_at = proposal.goal, proposal.expires_at
        notice.steps = [{"api": call.api, "method": call.method, "target": call.target} for call in proposal.steps]
    return notice


def _as_event(notice: Notice, at: datetime) -> dict[str, Any]:
    data = notice.model_dump(mode="json", exclude={"need"})
    return {"type": f"plan.needs_{notice.need}", "timestamp": at.isoformat().replace("+00:00", "Z"), "data": data}


def _for_slack(notice: Notice) -> dict[str, Any]:
    """People's words go only in plain-text blocks, where they can mention nobody and link to nothing."""
    need = "needs help after a failure" if notice.need == "help" else "needs a decision"
    headline = f"A plan {need}: <{html.escape(notice.url, quote=False)}|open it in Sayso>"
    # Escaped, each of these stays under the 3,000 characters that a block may hold.
    request = f"{_escaped(notice.user, 100)}: {_escaped(notice.goal or 'see the plan', 400)}"
    steps = [_escaped(f"{step['method']} {step['target']}", 110) for step in notice.steps[:_SLACK_STEPS]]
    if len(notice.steps) > _SLACK_STEPS:
        steps.append(f"and {len(notice.steps) - _SLACK_STEPS} more")
    texts = [{"type": "plain_text", "text": text, "emoji": False} for text in (request, "\n".join(steps)) if text]
    blocks = [{"type": "section", "text": text} for text in ({"type": "mrkdwn", "text": headline}, *texts)]
    return {"text": headline, "blocks": blocks}


def _escaped(text: str, most: int) -> str:
    return html.escape(shorten(visible(" ".join(text.split())), most), quote=False)
