"""`sayso init`."""

import os
import shlex
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from sayso.errors import ConfigError
from sayso.render.text import visible
from sayso_cli.options import DEFAULT_CONFIG, ConfigOption

if TYPE_CHECKING:
    from sayso.config import Config
    from sayso.openapi import Api

_HEADER_HELP = "A header to fetch the document with, as 'Name: value'. A copy of the document is saved. Repeatable."


def init(
    spec: Annotated[str, typer.Argument(help="The API's OpenAPI document: a file or a URL.")],
    config: ConfigOption = DEFAULT_CONFIG,
    name: Annotated[str | None, typer.Option(help="What to call the API. By default, a word of its title.")] = None,
    base_url: Annotated[str | None, typer.Option(help="Where the API runs, if not where its document says.")] = None,
    header: Annotated[list[str] | None, typer.Option("--header", "-H", help=_HEADER_HELP)] = None,
    ca_file: Annotated[str | None, typer.Option(help="The certificate of a private authority, as PEM.")] = None,
    model: Annotated[str, typer.Option(help="The planner: builtin, or a model such as ollama:NAME.")] = "builtin",
    force: Annotated[bool, typer.Option("--force", help="Replace the files that it writes if they exist.")] = False,
) -> None:
    """Write a commented sayso.toml for an API. Calls nothing but the document's URL."""
    from sayso.config import load_config
    from sayso_cli.configuring.download import copies, parse_headers
    from sayso_cli.configuring.starter import name_from, starter

    _refuse_to_replace(config, force)
    headers = parse_headers(header or [])
    api, downloads = _load(_settings(name or "api", model, spec=spec, base_url=base_url, ca_file=ca_file), headers)
    name = name or name_from(f"{api.title} {Path(spec.partition('?')[0]).stem}")
    files = copies(name, downloads, config.parent) if downloads else {}
    if copy := next(iter(files), None):
        _refuse_to_replace(copy, force)
    location = spec if "://" in spec and not copy else _as_seen_from(config, copy or Path(spec))
    authority = _as_seen_from(config, Path(ca_file)) if ca_file else None
    files[config] = starter(name, location, api, headers=headers, ca_file=authority, model=model).encode()
    for path, content in files.items():
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content)
        except OSError as error:
            raise ConfigError(f"Cannot write {path} ({error.strerror}). Name another file with --config.") from None
    for line in _report(config, load_config(config), api, copy):
        print(visible(line))


def _refuse_to_replace(path: Path, force: bool) -> None:
    if path.exists() and not force:
        raise ConfigError(f"{path} already exists. Name another file with --config, or replace it with --force.")


def _settings(name: str, model: str, **api: str | None) -> "Config":
    from pydantic import ValidationError

    from sayso.config import Config
    from sayso.config.mistakes import explain_settings

    try:
        tables = {"apis": {name: api}, "planner": {"model": model}}
        return Config.model_validate(tables, context={"folder": Path.cwd()})
    except ValidationError as error:
        raise ConfigError(" ".join(explain_settings(error, Config))) from None


def _load(config: "Config", headers: dict[str, str]) -> tuple["Api", dict[str, bytes]]:
    """The API, and the files that were fetched with the headers."""
    from sayso.openapi.load.api import open_documents, read_api
    from sayso.openapi.load.fetching import LOGIN_ADVICE, is_url, shown
    from sayso_cli.configuring.download import expanded, own_base_url

    ((name, settings),) = config.apis.items()
    if headers and not is_url(settings.spec):
        raise ConfigError("--header is for fetching a document from a URL. Leave it out for a file.")
    documents = open_documents(name, settings, expanded(headers))
    api = read_api(name, settings, documents)
    if not api.operations:
        advice = "check that it is the right document"
        if is_url(settings.spec):
            advice = "check that the login in --header may see them" if headers else LOGIN_ADVICE
        raise ConfigError(f"{shown(settings.spec)} has no operations, so nothing was written; {advice}.")
    if not settings.base_url and (base_url := own_base_url(api, documents.location)):
        api = read_api(name, settings.model_copy(update={"base_url": base_url}), documents)
    return api, documents.downloads


def _report(path: Path, config: "Config", api: "Api", copy: Path | None) -> Iterator[str]:
    from sayso.openapi.hints import listed
    from sayso_cli.configuring.starter import offered_models

    (settings,), count = config.apis.values(), len(api.operations)
    yield f"Wrote {path} for {' '.join(api.title.split())}, {count} operation{'s' * (count != 1)}."
    if copy:
        yield f"Saved a copy of the document as {copy}. The value of --header is in neither file."
    if settings.read_only:
        yield f"These look like searches, so read_only lists them as reads: {listed(settings.read_only)}."
    yield "preview is on: Sayso reads what a write touches without asking, to show what will change."
    for model, variable in offered_models().items() if config.planner.provider == "builtin" else ():
        yield f'{variable} is set. To plan with a model, which is sent requests and replies, set model = "{model}".'
    yield "Next:"
    if not all(operation.base_url for operation in api.operations):
        yield f"  set base_url in {path}, since the document names no server"
    for variable in (*settings.credential_variables(), *config.planner.credential_variables()):
        if not os.environ.get(variable):
            yield f"  export {variable}=..."
    option = "" if path == DEFAULT_CONFIG else f" --config {shlex.quote(str(path))}"
    yield from (f"  sayso check{option}", f"  sayso up{option}", "  sayso chat  (in another terminal)")


def _as_seen_from(config: Path, spec: Path) -> str:
    """Relative where that lets the two move together."""
    folder, document = config.absolute().parent.resolve(), spec.expanduser().resolve()
    if spec.is_absolute() and not document.is_relative_to(folder):
        return str(document)
    return os.path.relpath(document, folder)
