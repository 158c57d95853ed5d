"""A file that a user uploaded for a step to send."""

from typing import Any

from pydantic import BaseModel


class FileInfo(BaseModel):
    file_id: str
    name: str
    size: int
    sha256: str

    def as_value(self) -> dict[str, Any]:
        """How it stands in a plan's step, where it is shown and the digest covers it. Callers give only `$file`."""
        return {"$file": self.file_id, "name": self.name, "size": self.size, "sha256": self.sha256}


def is_file(value: Any) -> bool:
    return isinstance(value, dict) and isinstance(value.get("$file"), str)
