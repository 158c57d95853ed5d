"""Reading documents from URLs."""

import gzip
import json
import ssl
import subprocess
import threading
from contextlib import ExitStack, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from sayso.config.apis import ApiConfig
from sayso.errors import ConfigError
from sayso.openapi import load_api
from sayso.openapi.load import fetching
from tests.catalog.support import INTEGER, api_of, openapi, with_body, write


class Handler(BaseHTTPRequestHandler):
    """A page is a document, bytes, a status, or the address to redirect to."""

    def do_GET(self):
        self.server.asked.append(self.path)
        page = self.server.pages.get(self.path, 404)
        self.send_response(page if isinstance(page, int) else 302 if isinstance(page, str) else 200)
        if isinstance(page, str):
            self.send_header("Location", page)
        self.end_headers()
        with suppress(OSError):
            self.wfile.write(page if isinstance(page, bytes) else json.dumps(page).encode())

    def log_message(self, *_):
        pass


@pytest.fixture
def serve():
    with ExitStack() as stack:

        def start(pages, tls=None):
            server = stack.enter_context(ThreadingHTTPServer(("127.0.0.1", 0), Handler))
            if tls:
                server.socket = tls.wrap_socket(server.socket, server_side=True)
            server.pages, server.asked = pages, []
            server.url = f"{'https' if tls else 'http'}://127.0.0.1:{server.server_port}"
            threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
            stack.callback(server.shutdown)
            return server

        yield start


def referring(address):
    return openapi({"/a": {"post": with_body({"$ref": address})}}, servers=[{"url": "../v2"}])


def load(url, **settings):
    return load_api("shop", ApiConfig(spec=url, **settings))


def test_refs_and_servers_are_relative_to_where_the_document_came_from(serve):
    server = serve({"/spec": "/docs/a.json", "/docs/a.json": referring("b.json"), "/docs/b.json": INTEGER})
    (operation,) = load(f"{server.url}/spec").operations
    assert (operation.base_url, operation.body.schema) == (f"{server.url}/v2", INTEGER)


def test_swagger_without_a_host_is_served_where_its_document_is(serve):
    document = {"swagger": "2.0", "basePath": "/api", "paths": {"/a": {"get": {}}}}
    server = serve({"/spec": gzip.compress(json.dumps(document).encode())})
    assert load(f"{server.url}/spec").servers == (f"{server.url}/api",)


def test_other_origins_need_remote_refs(serve, tmp_path):
    other = serve({"/b": INTEGER})
    home = serve({"/direct": referring(f"{other.url}/b"), "/indirect": referring("/hop"), "/hop": f"{other.url}/b"})
    assert "remote_refs" in load(f"{home.url}/direct").warnings[0]
    assert "another origin" in load(f"{home.url}/indirect").warnings[0]
    assert "remote_refs" in api_of(tmp_path, referring(f"{other.url}/b")).warnings[0]
    assert other.asked == []
    for page in ("direct", "indirect"):
        assert load(f"{home.url}/{page}", remote_refs=True).operations[0].body.schema == INTEGER


def test_a_remote_document_never_reads_a_file(serve, tmp_path):
    path = write(tmp_path, INTEGER)
    server = serve(
        {"/a": referring(f"file://{path}"), "/b": referring(path), "/c": referring("/d"), "/d": f"file://{path}"}
    )
    for page in "abc":
        api = load(f"{server.url}/{page}", remote_refs=True)
        assert api.operations[0].body.schema == {} and api.warnings


def test_failures_name_the_cause_and_no_secret(serve, monkeypatch):
    monkeypatch.setattr(fetching, "DOCUMENT_BYTES", 1000)
    server = serve({"/a?key=s3cret": 401, "/big": b" " * 2000, "/zip": gzip.compress(b" " * 2000), "/loop": "/loop"})
    for page, said in (("a?key=s3cret", "answered 401"), ("big", "larger"), ("zip", "larger"), ("loop", "302")):
        with pytest.raises(ConfigError, match=said) as caught:
            load(f"{server.url}/{page}")
        assert "s3cret" not in str(caught.value)


def test_a_private_ca(serve, tmp_path):
    key, certificate = tmp_path / "key.pem", tmp_path / "ca.pem"
    command = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=test"
    names = ["-addext", "subjectAltName=IP:127.0.0.1", "-keyout", key, "-out", certificate]
    subprocess.run([*command.split(), *names], check=True, capture_output=True)
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(certificate, key)
    server = serve({"/a": openapi({"/a": {"get": {}}})}, tls)
    with pytest.raises(ConfigError, match="set ca_file"):
        load(f"{server.url}/a")
    assert len(load(f"{server.url}/a", ca_file=str(certificate)).operations) == 1
