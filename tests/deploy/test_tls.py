"""The services on servers that demand TLS, a client certificate and a password."""

import datetime
import ipaddress
import sys

import pytest
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec
from pymongo import MongoClient

from sayso_cli.local.binaries import locate
from tests.harness.processes import eventually, free_port, listening
from tests.local.support import SAYSO, demo_config, remove_metapod, running

PASSWORD = "for-this-test"


def issue(path, issuer=None):
    """Writes a key with its certificate, and returns both. With no issuer, the certificate is an authority's."""
    key = ec.generate_private_key(ec.SECP256R1())
    name = x509.Name([x509.NameAttribute(x509.NameOID.COMMON_NAME, path.stem)])
    issuer_key, issuer_name = issuer or (key, name)
    now, day = datetime.datetime.now(datetime.UTC), datetime.timedelta(days=1)
    usage = x509.KeyUsage(True, False, False, False, False, not issuer, False, False, False)
    certificate = (
        x509.CertificateBuilder(issuer_name, name, key.public_key(), x509.random_serial_number(), now - day, now + day)
        .add_extension(x509.BasicConstraints(ca=not issuer, path_length=None), critical=True)
        .add_extension(usage, critical=True)
        .add_extension(x509.SubjectAlternativeName([x509.IPAddress(ipaddress.ip_address("127.0.0.1"))]), False)
        .add_extension(x509.SubjectKeyIdentifier.from_public_key(key.public_key()), False)
        .add_extension(x509.AuthorityKeyIdentifier.from_issuer_public_key(issuer_key.public_key()), False)
        .sign(issuer_key, hashes.SHA256())
    )
    pem = serialization.Encoding.PEM
    private = key.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
    path.write_bytes(certificate.public_bytes(pem) + (private if issuer else b""))
    return key, name


@pytest.fixture(scope="module")
def variables(tmp_path_factory):
    folder = tmp_path_factory.mktemp("tls")
    authority = issue(folder / "ca.pem")
    issue(folder / "stranger.pem")
    issue(folder / "server.pem", authority)
    issue(folder / "client.pem", authority)
    nats_port, mongo_port = free_port(), free_port()
    nats = [locate("nats-server"), "-js", "-sd", ".", "-a", "127.0.0.1", "-p", nats_port]
    nats += ["--user", "sayso", "--pass", PASSWORD]
    nats += ["--tlsverify", "--tlscert", "server.pem", "--tlskey", "server.pem", "--tlscacert", "ca.pem"]
    mongo = [locate("mongod"), "--dbpath", ".", "--port", mongo_port, "--nounixsocket", "--auth"]
    mongo += ["--tlsMode", "requireTLS", "--tlsCertificateKeyFile", "server.pem", "--tlsCAFile", "ca.pem"]
    address = f"127.0.0.1:{mongo_port}/?tls=true&tlsCAFile={folder}/ca.pem&tlsCertificateKeyFile={folder}/client.pem"
    with running(nats, folder / "nats.log"), running(mongo, folder / "mongod.log"):
        eventually(lambda: listening(nats_port) and listening(mongo_port))
        with MongoClient(f"mongodb://{address}") as client:
            client.admin.command("createUser", "sayso", pwd=PASSWORD, roles=["readWriteAnyDatabase"])
        yield {
            "SAYSO_MONGO_URL": f"mongodb://sayso:{PASSWORD}@{address}",
            "SAYSO_NATS_URL": f"tls://sayso:{PASSWORD}@127.0.0.1:{nats_port}",
            "SAYSO_NATS_CA_FILE": f"{folder}/ca.pem",
            "SAYSO_NATS_CERT_FILE": f"{folder}/client.pem",
            "SAYSO_NATS_KEY_FILE": f"{folder}/client.pem",
        }


def test_a_task_runs_over_tls(variables, tmp_path):
    api_port, port, log = free_port(), free_port(), tmp_path / "up.log"
    with (
        running([sys.executable, "-m", "sayso_cli.demo", "127.0.0.1", api_port], tmp_path / "api.log"),
        running([SAYSO, "up", "-c", demo_config(tmp_path, api_port), "--port", port], log, forked=True, **variables),
    ):
        eventually(lambda: "is ready" in log.read_text() and listening(api_port))
        remove_metapod(f"http://127.0.0.1:{port}")
    assert not (tmp_path / ".sayso/mongodb").exists()
    assert not (tmp_path / ".sayso/nats").exists()


@pytest.mark.parametrize(
    ("variable", "right", "wrong", "cause"),
    [
        ("SAYSO_NATS_URL", PASSWORD, "not-the-password", "NATS refused the login"),
        ("SAYSO_NATS_CA_FILE", "ca.pem", "stranger.pem", "certificate verify failed"),
        ("SAYSO_MONGO_URL", PASSWORD, "not-the-password", "MongoDB refused the login"),
        ("SAYSO_MONGO_URL", "/ca.pem", "/stranger.pem", "TLS"),
    ],
    ids=["nats-password", "nats-authority", "mongo-password", "mongo-authority"],
)
def test_a_wrong_password_or_authority_is_named_and_never_ready(variables, tmp_path, variable, right, wrong, cause):
    assert_refused(tmp_path, variables | {variable: variables[variable].replace(right, wrong)}, cause)


def test_a_tls_address_never_falls_back_to_plain_text(variables, tmp_path):
    port = free_port()
    plain = [locate("nats-server"), "-js", "-sd", ".", "-a", "127.0.0.1", "-p", port, "-V"]
    with running(plain, tmp_path / "nats.log"):
        eventually(lambda: listening(port))
        assert_refused(tmp_path, variables | {"SAYSO_NATS_URL": f"tls://sayso:{PASSWORD}@127.0.0.1:{port}"}, "secure")
    assert "CONNECT" not in (tmp_path / "nats.log").read_text()


def assert_refused(folder, variables, cause):
    log = folder / "executor.log"
    with running(
        [SAYSO, "serve", "executor", "-c", demo_config(folder, free_port())], log, forked=True, **variables
    ) as process:
        eventually(lambda: cause in log.read_text() or '"ready"' in log.read_text() or process.poll() is not None)
    assert cause in log.read_text()
    for unwanted in ('"ready"', PASSWORD, "not-the-password", "Traceback"):
        assert unwanted not in log.read_text()
