"""Uploaded files. Each belongs to its uploader, and never changes."""

import hashlib
from collections.abc import Collection as Among
from collections.abc import Sequence

from pymongo import IndexModel

from sayso.errors import StepError
from sayso.infra.store.mongo import Collection
from sayso.model import ids
from sayso.model.files import FileInfo, is_file
from sayso.model.formats import FORMAT, utc_now
from sayso.model.steps import VALUE_FIELDS, AnyStep, leaves, replace_at


class Files:
    INDEXES = (IndexModel(["at"]),)

    def __init__(self, collection: Collection) -> None:
        self.collection = collection

    async def add(self, user: str, name: str, content: bytes) -> FileInfo:
        info = FileInfo(file_id=ids.fresh(), name=name, size=len(content), sha256=hashlib.sha256(content).hexdigest())
        fields = {"format": FORMAT, "user": user, "at": utc_now(), "info": info.model_dump(), "content": content}
        await self.collection.insert({"_id": info.file_id, **fields})
        return info

    async def get(self, file_id: str, owners: Among[str]) -> tuple[FileInfo, bytes] | None:
        """None unless one of `owners` uploaded it."""
        document = await self.collection.get(file_id)
        if document is None or document["user"] not in owners:
            return None
        return FileInfo(**document["info"]), document["content"]

    async def described(self, steps: Sequence[AnyStep], owners: Among[str]) -> list[AnyStep]:
        """The steps with each `{"$file": ID}` given its name, size and hash. Raises StepError for an unknown id."""
        described = list(steps)
        for index, step in enumerate(steps):
            for pointer, value in leaves(step):
                if not is_file(value):
                    continue
                if (found := await self.get(value["$file"], owners)) is None:
                    problem = "names no file of yours; upload it with POST /api/v3/files and use its file_id"
                    raise StepError(pointer[1:].replace("/", "."), problem, index + 1)
                values = {name: getattr(described[index], name) for name in VALUE_FIELDS}
                described[index] = step.model_copy(update=replace_at(values, pointer, found[0].as_value()))
        return described
