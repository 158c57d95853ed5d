"""Loads routines against the shop's document, with no services."""

import functools
import json
import tempfile
from pathlib import Path

from sayso.config import Config
from sayso.openapi import load_catalog
from sayso.routines.library import Routines
from tests.harness.target import DOCUMENT

FILE = Path(__file__).with_name("shop.arazzo.yaml")


@functools.cache
def catalog(name="shop", spec=DOCUMENT):
    return load_catalog(Config.model_validate({"apis": {name: {"spec": str(spec), "base_url": "http://127.0.0.1:9"}}}))


def load(content, against=None):
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "routines.yaml")
        file.write_bytes(content if isinstance(content, bytes) else content.encode())
        return Routines([str(file)], against or catalog())


def document(*workflows, api="shop", **more):
    return json.dumps({"arazzo": "1.0.1", "sourceDescriptions": [{"name": api}], "workflows": workflows, **more})


def workflow(*steps, id="job", takes=None, **more):
    numbered = [{"stepId": f"s{number}", **step} for number, step in enumerate(steps, 1)]
    return {"workflowId": id, "inputs": {"properties": takes or {}}, "steps": numbered, **more}


def operation(method, path, api="shop", **more):
    return {"operationPath": f"{{$sourceDescriptions.{api}.url}}#/paths/{path.replace('/', '~1')}/{method}", **more}


def order(payload=None, **more):
    return operation("post", "/orders", requestBody={"payload": payload or {"name": "Mug"}}, **more)


def calling(id, **values):
    return {"workflowId": id, "parameters": [{"name": name, "value": value} for name, value in values.items()]}
