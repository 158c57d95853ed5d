"""Notices when the disk under the data directory fills up, and when it has room again."""

import shutil
from pathlib import Path

from sayso_cli.local.processes import say

_FULL_BYTES = 4 * 2**20
# Well above the first, so that a disk that stays nearly full is reported once.
_ROOM_BYTES = 16 * 2**20


class DiskWatch:
    def __init__(self, path: Path) -> None:
        self._path = path
        self._full = False

    def has_recovered(self) -> bool:
        """True once, when a disk that was full has room again."""
        try:
            free = shutil.disk_usage(self._path).free
        except OSError:
            return False
        if free < _FULL_BYTES and not self._full:
            self._full = True
            say(f"The disk that holds {self._path} is full. Free some space, and Sayso will carry on by itself.")
        elif free >= _ROOM_BYTES and self._full:
            self._full = False
            say("The disk has room again.")
            return True
        return False
