"""`python -m sayso_cli.local.conda SPEC PREFIX CACHE` installs a conda-forge package and prints "DONE TOTAL" bytes.

It is a process of its own because py-rattler sometimes crashes while the interpreter exits.
"""

import asyncio
import os
import sys
from pathlib import Path

from rattler import Client, Gateway, VirtualPackage, install, solve
from rattler.install import InstallerReporter

_TIMEOUT_SECONDS = 1800


class _Reporter(InstallerReporter):
    def __init__(self, total: int) -> None:
        self._total = total
        self._received: dict[int, int] = {}

    def on_populate_cache_start(self, operation: int, package_name: str) -> int:
        return operation

    def on_download_start(self, cache_entry: int) -> int:
        return cache_entry

    def on_download_progress(self, download_idx: int, progress: int, total: int | None) -> None:
        self._received[download_idx] = progress
        os.write(sys.stdout.fileno(), f"{sum(self._received.values())} {self._total}\n".encode())


async def _install(spec: str, prefix: Path, cache: Path) -> None:
    client = Client.default_client(timeout=_TIMEOUT_SECONDS)
    gateway = Gateway(cache_dir=cache / "index", client=client)
    records = await solve(["conda-forge"], [spec], gateway=gateway, virtual_packages=VirtualPackage.detect())
    reporter = _Reporter(sum(record.size or 0 for record in records))  # type: ignore[abstract]
    await install(records, prefix, cache_dir=cache / "packages", client=client, reporter=reporter)


if __name__ == "__main__":
    try:
        asyncio.run(_install(sys.argv[1], Path(sys.argv[2]), Path(sys.argv[3])))
    except Exception as error:  # py-rattler's errors have no common base.
        print(" ".join(str(error).split()), file=sys.stderr, flush=True)
        os._exit(1)
    os._exit(0)
