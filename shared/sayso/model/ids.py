"""Ids derive from what caused them, so that a repeated input makes nothing new."""

import json
import uuid

_NAMESPACE = uuid.UUID("6f1f0c52-6a0b-4c0e-9d57-5a7950c0de01")


def derived(*parts: str) -> str:
    return str(uuid.uuid5(_NAMESPACE, json.dumps(parts)))


def fresh() -> str:
    return str(uuid.uuid4())


def plan_id_for(session_id: str, cause: str) -> str:
    """Of the first plan that the input `cause` opens."""
    return derived("plan", session_id, cause)


def task_id_for(session_id: str, cause: str) -> str:
    return derived("task", session_id, cause)


def session_id_for(user: str, conversation_id: str | None, first_message: str | None, input_id: str) -> str:
    """The session of a message that names none. The user is part of it: two people can type the same words."""
    if conversation_id is not None:
        return derived("conversation", user, conversation_id)
    if first_message is not None:
        return derived("opening", user, first_message)
    return derived("input", user, input_id)
