"""Who is signed in to the inbox, and the name under which each person of the identity provider is known.

Neither is backed up: a restore must not bring back a sign-in that was ended.
"""

import hashlib
from datetime import datetime

from pydantic import BaseModel

from sayso.infra.store.documents import pack, unpack
from sayso.infra.store.mongo import Collection
from sayso.model.formats import utc_now


class Identity(BaseModel):
    """What an identity provider said of a person."""

    issuer: str
    name: str
    role_values: list[str]
    groups: list[str]
    until: datetime


class SignIns:
    """Stored by the hash of the cookie, so that reading the database signs nobody in."""

    def __init__(self, sign_ins: Collection, names: Collection) -> None:
        self._sign_ins = sign_ins
        self._names = names

    async def start(self, cookie: str, identity: Identity) -> None:
        await self._sign_ins.delete({"until": {"$lt": utc_now()}})
        await self._sign_ins.insert(pack(_hashed(cookie), identity, until=identity.until))

    async def get(self, cookie: str) -> Identity | None:
        document = await self._sign_ins.get(_hashed(cookie))
        return unpack(Identity, document) if document and document["until"] > utc_now() else None

    async def end(self, cookie: str) -> None:
        await self._sign_ins.delete({"_id": _hashed(cookie)})

    async def first_name(self, person: str, name: str) -> str:
        """The name that this person first came with, which is `name` if they are new."""
        id = _hashed(person)
        while (document := await self._names.get(id)) is None:
            await self._names.insert({"_id": id, "name": name})
        return str(document["name"])


def _hashed(text: str) -> str:
    return hashlib.sha256(text.encode(errors="backslashreplace")).hexdigest()
