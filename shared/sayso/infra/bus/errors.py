"""What NATS' errors mean for the operator."""

import re

from faststream.nats.broker.broker import UNRECOVERABLE_CONNECT_ERRORS
from nats.js.errors import APIError, NotFoundError

from sayso.errors import UnavailableError

NEEDS_PERMISSIONS = "NATS refused a subject; write its configuration again with `sayso nats-config`, and reload it"

# JetStream's codes for a limit of the account, a limit of the server, a lack of storage, and a failed write.
_STORAGE_CODES = (10002, 10023, 10047, 10077)


def is_about_storage(error: Exception) -> bool:
    return isinstance(error, APIError) and error.err_code in _STORAGE_CODES


def ends_reconnecting(error: Exception) -> bool:
    return str(error).removeprefix("nats: ").strip("'").lower() in UNRECOVERABLE_CONNECT_ERRORS


def explained(error: Exception) -> UnavailableError:
    if isinstance(error, APIError) and is_about_storage(error):
        return UnavailableError(f"NATS cannot store messages ({error.description}). Check that its disk has room.")
    if isinstance(error, NotFoundError):
        return UnavailableError("NATS lacks a stream or a consumer. Check that the approval service is running.")
    # A server whose disk has filled up turns JetStream off, and then leaves requests unanswered.
    return UnavailableError(
        f"NATS did not answer ({str(error) or 'timeout'}). Try again shortly. "
        "If this lasts, check that JetStream is running and that its disk has room."
    )


def refused_subject(error: Exception) -> str:
    """The subject that a permission refused, in lower case. Empty for any other error."""
    found = re.search(r'permissions violation for \w+ to "([^"]+)"', str(error).lower())
    return found[1] if found else ""
