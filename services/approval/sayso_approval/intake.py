"""NATS as a front door: moves each query, in order, to its session's partition."""

from nats.aio.msg import Msg

from sayso.config import Config
from sayso.config.identity import Role
from sayso.contracts.commands import AnyCommand, Command, Query, Say
from sayso.infra.bus import subjects, topology
from sayso.infra.bus.client import Bus
from sayso.infra.bus.delivery import parse
from sayso.model import ids


class Intake:
    def __init__(self, config: Config, bus: Bus) -> None:
        self._config = config
        self._bus = bus

    async def forward(self, message: Msg) -> None:
        relayed = message.subject == subjects.RELAY
        command: Command = parse(AnyCommand, message).root if relayed else self._as_command(message)
        await self._bus.publish(
            topology.COMMANDS,
            subjects.command_subject(command.session_id),
            command.model_dump_json().encode(),
            None if relayed else command.id,
        )

    def _as_command(self, message: Msg) -> Say:
        # The server's permissions vouch for the subject, so the user comes from there and never from the body.
        query, user = parse(Query, message), subjects.user_of(message.subject)
        command_id = ids.derived("nats", user, query.id)
        return Say(
            id=command_id,
            session_id=query.session_id or ids.session_id_for(user, query.conversation_id, None, command_id),
            user=user,
            roles=self._roles(user),
            message=query.message,
            plan_id=query.plan_id,
            sent_at=message.metadata.timestamp,
        )

    def _roles(self, user: str) -> list[Role]:
        if self._config.single_user:
            return ["request", "approve"]
        return list(self._config.users[user].roles) if user in self._config.users else ["request"]
