"""`sayso backup` and `sayso restore`."""

import asyncio
from pathlib import Path
from typing import Annotated

import typer


def backup(file: Annotated[Path, typer.Argument(help="The file to write, such as sayso.jsonl.gz.")]) -> None:
    """Copy everything in the store at SAYSO_MONGO_URL to a file."""
    from sayso.infra.runtime.connections import mongo_url
    from sayso_cli import archive

    print(f"Wrote {asyncio.run(archive.write(mongo_url(), file))} documents to {file}.")


def restore(file: Annotated[Path, typer.Argument(help="A file that `sayso backup` wrote.")]) -> None:
    """Fill the empty store at SAYSO_MONGO_URL from a backup. Do it before the services start."""
    from sayso.infra.runtime.connections import mongo_url
    from sayso_cli import archive

    documents, interrupted = asyncio.run(archive.read(mongo_url(), file))
    print(f"Restored {documents} documents.")
    if interrupted:
        print(f"{interrupted} plans were running at the time. None will carry on by itself: each asks its user.")
