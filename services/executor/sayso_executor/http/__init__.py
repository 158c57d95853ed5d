"""Sends one call, once. The only code that calls an API or reads its credentials."""

from sayso_executor.http.caller import Caller
from sayso_executor.http.credentials import missing_credentials

__all__ = ["Caller", "missing_credentials"]
