"""Where NATS and MongoDB are, from the environment."""

import os
import ssl
from dataclasses import dataclass, field
from pathlib import Path

from sayso.errors import ConfigError


@dataclass(frozen=True)
class NatsSettings:
    # A login goes in the URL, as in nats://user:password@host:4222.
    urls: list[str] = field(repr=False)
    tls: ssl.SSLContext | None = None
    replicas: int = 1
    ack_seconds: float = 10
    stream_bytes: int = 2**30


def mongo_url() -> str:
    """The login, TLS options and database name are all part of the URL."""
    return _required("SAYSO_MONGO_URL", "mongodb://127.0.0.1:27017/sayso")


def nats_settings() -> NatsSettings:
    urls = [url.strip() for url in _required("SAYSO_NATS_URL", "nats://127.0.0.1:4222").split(",")]
    return NatsSettings(
        urls=urls,
        tls=_nats_tls(urls),
        replicas=int(_number("SAYSO_NATS_REPLICAS", 1, 1, 5)),
        ack_seconds=_number("SAYSO_NATS_ACK_SECONDS", 10, 0.1, 3600),
        stream_bytes=int(_number("SAYSO_NATS_STREAM_MB", 1024, 1, 10_000_000) * 2**20),
    )


def _nats_tls(urls: list[str]) -> ssl.SSLContext | None:
    authority, certificate = _file("SAYSO_NATS_CA_FILE"), _file("SAYSO_NATS_CERT_FILE")
    if not (authority or certificate or any(url.startswith("tls://") for url in urls)):
        return None
    try:
        context = ssl.create_default_context(cafile=authority)
        if authority:
            # From 3.13 Python refuses an authority without a key usage, such as a plain `openssl req -x509` makes.
            context.verify_flags &= ~ssl.VERIFY_X509_STRICT
        if certificate:
            context.load_cert_chain(certificate, _file("SAYSO_NATS_KEY_FILE"))
    except OSError as error:
        raise ConfigError(f"The SAYSO_NATS_*_FILE certificates cannot be used ({error}). Give PEM files.") from None
    return context


def _required(name: str, example: str) -> str:
    if value := os.environ.get(name, "").strip():
        return value
    raise ConfigError(f"{name} is not set. Set it, as in {example}, or run `sayso up`, which starts the servers.")


def _file(name: str) -> Path | None:
    if not (value := os.environ.get(name)):
        return None
    if not Path(value).is_file():
        raise ConfigError(f"{name} names {value}, which is not a file. Correct it or unset it.")
    return Path(value)


def _number(name: str, default: float, least: float, most: float) -> float:
    try:
        if least <= (value := float(os.environ.get(name) or default)) <= most:
            return value
    except ValueError:
        pass
    raise ConfigError(f"{name} must be a number from {least} to {most}. Correct it or unset it.")
