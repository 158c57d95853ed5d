"""The labelled requests that weights may be fitted to. Nothing that is held out is among them."""

import json
import tempfile
from dataclasses import dataclass, field
from pathlib import Path

from benchmarks import planning, unseen
from sayso.config import Config
from sayso.openapi import Catalog, load_catalog
from sayso_planner.evaluation import Case, read_cases
from tests.harness.data import DATA
from tests.harness.gitea import running_gitea
from tests.harness.products import TESTS
from tests.harness.vault import running_vault

# Requests that are only fitted to, and never scored.
CASES = Path(__file__).parent / "cases"


@dataclass
class CaseSet:
    api: str
    config: Config
    catalog: Catalog
    cases: list[Case]
    # Whether the cases give every value and no lookup, and not just a route.
    complete: bool = True
    world: list = field(default_factory=list)


def _served(name, running):
    """The document that a real server gives, kept beside the corpus's."""
    path = unseen.DOCUMENTS / f"{name}.served.json"
    if not path.exists():
        with tempfile.TemporaryDirectory() as folder, running(Path(folder)) as server:
            spec = str(server.spec)
            path.write_bytes(server.client.get(spec).content if spec.startswith("http") else Path(spec).read_bytes())
    return path


def _of_document(api, spec, cases, **more):
    config = planning.config_for(spec)
    return CaseSet(api, config, load_catalog(config), cases, **more)


def _tuned(name):
    paths = [*sorted(planning.CASES.glob(f"{name}*-tuned.jsonl")), *CASES.glob(f"{name}.jsonl")]
    return [case for path in paths for case in read_cases(path)]


def tuning_sets(only=()):
    """Of all the APIs, or of `only` those named."""
    for path in unseen.case_files("tuning"):
        if not only or path.stem in only:
            cases = read_cases(path)
            config = cases[0].configured(unseen.config_for(path.stem))
            yield CaseSet(path.stem, config, load_catalog(config), cases + _tuned(path.stem))
    servers = {
        "gitea": _served("gitea", running_gitea),
        "vault": _served("vault", running_vault),
        "jupyterhub": DATA / "cases/jupyterhub/rest-api.yml",
    }
    for name, spec in servers.items():
        if not only or name in only:
            world = json.loads((TESTS / name / "world.json").read_text())
            yield _of_document(name, spec, read_cases(TESTS / name / "tasks.json") + _tuned(name), world=world)
    for name, document in planning.DOCUMENTS.items():
        routes = planning.restbench(name, held_out=False) if name in ("tmdb", "spotify") else []
        if (cases := routes + _tuned(name)) and (not only or name in only):
            yield _of_document(name, DATA / document, cases, complete=False)
