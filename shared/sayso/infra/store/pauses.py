"""The pauses in force."""

from sayso.infra.store.documents import pack, unpack
from sayso.infra.store.mongo import Collection
from sayso.model.pauses import Pause


class Pauses:
    def __init__(self, collection: Collection) -> None:
        self.collection = collection

    async def pause(self, pause: Pause) -> None:
        await self.collection.put(pack(_id(pause.api), pause), {})

    async def resume(self, api: str | None) -> None:
        """With no API, ends every pause. With one, a pause of every API stays in force."""
        await self.collection.delete({} if api is None else {"_id": _id(api)})

    async def in_force(self) -> list[Pause]:
        return [unpack(Pause, document) for document in await self.collection.find({}, [("_id", 1)], 0)]


def _id(api: str | None) -> str:
    return "all" if api is None else f"api:{api}"
