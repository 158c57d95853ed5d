"""Options that several commands share."""

from pathlib import Path
from typing import Annotated

import typer

DEFAULT_CONFIG = Path("sayso.toml")
DEFAULT_URL = "http://127.0.0.1:8000"

ConfigOption = Annotated[Path, typer.Option("--config", "-c", envvar="SAYSO_CONFIG", help="The configuration file.")]
JsonOption = Annotated[bool, typer.Option("--json", help="Print JSON.")]
UrlOption = Annotated[str, typer.Option("--url", envvar="SAYSO_URL", help="Where the query API listens.")]
TokenOption = Annotated[str | None, typer.Option("--token", envvar="SAYSO_TOKEN", help="Your bearer token.")]
PlanArgument = Annotated[str, typer.Argument(metavar="PLAN_ID", help="The plan's id, or the start of it.")]
