"""MongoDB's refusals are told apart from its outages."""

import pytest
from pymongo.errors import OperationFailure, ServerSelectionTimeoutError

from sayso.infra.store.mongo import explained


@pytest.mark.parametrize(
    ("error", "words"),
    [
        (OperationFailure("Authentication failed.", 18), "refused the login"),
        (OperationFailure("bad auth : authentication failed", 8000), "refused the login"),
        (OperationFailure("user is not allowed to do action [find]", 8000), "its rights"),
        (OperationFailure("you are over your space quota, using 513 MB of 512 MB", 8000), "quota"),
        (OperationFailure("No space left on device", 14031), "disk"),
        (ServerSelectionTimeoutError("Connection refused"), "did not answer"),
    ],
)
def test_the_cause_is_named(error, words):
    assert words in str(explained(error))
