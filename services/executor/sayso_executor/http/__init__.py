"""Sends one call, once. The only code that calls an API or reads its credentials."""

from sayso_executor.http.auth.identity import missing_credentials
from sayso_executor.http.client import ApiClient
from sayso_executor.http.exchange import Result

__all__ = ["ApiClient", "Result", "missing_credentials"]
