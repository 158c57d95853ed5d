"""What the tests of stored formats share."""

import gzip
from functools import cache
from pathlib import Path

from sayso.model import jsontext


def folder(format):
    return Path(__file__).with_name(str(format))


@cache
def _lines(path):
    content = gzip.decompress(path.read_bytes()) if path.suffix == ".gz" else path.read_bytes()
    return [jsontext.loads(line) for line in content.splitlines()]


def backup_of(format):
    """Pairs of a collection's name and a document."""
    return _lines(folder(format) / "store.jsonl.gz")[1:]


def documents(format, collection):
    return [document for name, document in backup_of(format) if name == collection and "data" in document]


def published(format, prefix):
    return [payload for subject, payload in _lines(folder(format) / "nats.jsonl") if subject.startswith(prefix)]


def within(old, new):
    """Everything in `old` is in `new`, which may have more fields."""
    if isinstance(old, dict):
        return all(key in new and within(value, new[key]) for key, value in old.items())
    if isinstance(old, list):
        return len(old) == len(new) and all(map(within, old, new))
    return old == new
