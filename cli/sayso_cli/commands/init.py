"""`sayso init`."""

import os
import shlex
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from sayso.errors import ConfigError
from sayso.render.text import visible
from sayso_cli.options import DEFAULT_CONFIG, ConfigOption

if TYPE_CHECKING:
    from sayso.config.apis import ApiConfig


def init(
    spec: Annotated[str, typer.Argument(help="The API's OpenAPI document: a file or a URL.")],
    config: ConfigOption = DEFAULT_CONFIG,
    name: Annotated[str | None, typer.Option(help="What to call the API. By default, a word of its title.")] = None,
    base_url: Annotated[str | None, typer.Option(help="Where the API runs, if not where its document says.")] = None,
    force: Annotated[bool, typer.Option("--force", help="Replace the configuration file if it exists.")] = False,
) -> None:
    """Write a commented sayso.toml for an API. Calls nothing but the document's URL."""
    from sayso.config import load_config
    from sayso.openapi import load_api
    from sayso_cli.configuring.starter import name_from, starter

    if config.exists() and not force:
        raise ConfigError(f"{config} already exists. Name another file with --config, or replace it with --force.")
    api = load_api(name or "api", _settings(name or "api", spec, base_url))
    name = name or name_from(f"{api.title} {Path(spec).stem}")
    location = spec if "://" in spec else _as_seen_from(config, Path(spec))
    try:
        config.parent.mkdir(parents=True, exist_ok=True)
        config.write_text(starter(name, location, api), encoding="utf-8")
    except OSError as error:
        raise ConfigError(f"Cannot write {config} ({error.strerror}). Name another file with --config.") from None

    option = "" if config == DEFAULT_CONFIG else f" --config {shlex.quote(str(config))}"
    steps = [f"export {variable}=..." for variable in load_config(config).apis[name].credential_variables()]
    if not all(operation.base_url for operation in api.operations):
        steps.insert(0, f"set base_url in {config}, since the document names no server")
    count = len(api.operations)
    print(f"Wrote {config} for {visible(' '.join(api.title.split()))}, {count} operation{'s' * (count != 1)}. Next:")
    for step in [*steps, f"sayso check{option}", f"sayso up{option}", "sayso chat  (in another terminal)"]:
        print(f"  {step}")


def _settings(name: str, spec: str, base_url: str | None) -> "ApiConfig":
    from pydantic import ValidationError

    from sayso.config import Config
    from sayso.config.mistakes import explain_settings

    try:
        tables = {"apis": {name: {"spec": spec, "base_url": base_url}}}
        return Config.model_validate(tables, context={"folder": Path.cwd()}).apis[name]
    except ValidationError as error:
        raise ConfigError(" ".join(explain_settings(error, Config))) from None


def _as_seen_from(config: Path, spec: Path) -> str:
    """Relative where that lets the two move together."""
    folder, document = config.absolute().parent.resolve(), spec.expanduser().resolve()
    if spec.is_absolute() and not document.is_relative_to(folder):
        return str(document)
    return os.path.relpath(document, folder)
