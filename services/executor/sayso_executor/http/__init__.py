"""Sends one call, once. The only code that calls an API or reads its credentials."""

from sayso_executor.http.auth.credentials import missing_credentials
from sayso_executor.http.client import ApiClient

__all__ = ["ApiClient", "missing_credentials"]
