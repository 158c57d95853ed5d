"""Builds small documents and catalogs."""

import json
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import pytest

from sayso.config.apis import ApiConfig
from sayso.errors import StepError
from sayso.model.plans import digest_of
from sayso.model.steps import Step
from sayso.openapi import Catalog, load_api

BASE = "http://127.0.0.1:9/v1"
WAREHOUSE = Path(__file__).parent / "wire" / "openapi.yaml"
STRING, INTEGER = {"type": "string"}, {"type": "integer"}


def openapi(paths, version="3.0.3", schemas=None, **fields):
    components = {"components": {"schemas": schemas}} if schemas else {}
    return {"openapi": version, "servers": [{"url": BASE}], "paths": paths, **components, **fields}


def swagger(paths, **fields):
    return {"swagger": "2.0", "host": "127.0.0.1:9", "basePath": "/v1", "paths": paths, **fields}


def parameter(name, location, schema=STRING, **fields):
    return {"name": name, "in": location, "schema": schema, **fields}


def taking(*parameters):
    return {"parameters": list(parameters)}


def with_body(schema, media_type="application/json", **fields):
    return {"requestBody": {"required": True, "content": {media_type: {"schema": schema, **fields}}}}


def ref(name):
    return {"$ref": f"#/components/schemas/{name}"}


def write(folder, document, name="openapi.json"):
    path = folder / name
    path.parent.mkdir(parents=True, exist_ok=True)
    content = document if isinstance(document, str | bytes) else json.dumps(document)
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return str(path)


def api_of(folder, document, name="openapi.json", **settings):
    return load_api("shop", ApiConfig(spec=write(folder, document, name), **settings))


def catalog_of(folder, document, **settings):
    return Catalog({"shop": ApiConfig(spec=write(folder, document), **settings)})


def checked(catalog, method, path, **values):
    """The step's call, which a second check must leave as it is."""
    calls = catalog.check([Step(method=method, path=path, **values)])
    assert digest_of(catalog.check([call.as_step() for call in calls])) == digest_of(calls)
    return calls[0]


def sent(catalog, method, path, **values):
    call = checked(catalog, method, path, **values)
    assert catalog.recheck(call) == call
    return catalog.request(call)


def refusal(catalog, method, path, **values):
    with pytest.raises(StepError) as caught:
        catalog.check([Step(method=method, path=path, **values)])
    return str(caught.value).removeprefix("Step 1, ")


@contextmanager
def serving(answer):
    """The URL of a server on loopback. `answer(path, headers)` gives a status, a document and any headers."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            status, document, *headers = answer(self.path, self.headers)
            self.send_response(status)
            for header in headers:
                self.send_header(*header)
            self.end_headers()
            self.wfile.write(json.dumps(document).encode())

        def log_message(self, *_):
            pass

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()
