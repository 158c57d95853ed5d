"""A small watchlist API for `sayso demo` to work on."""

from pathlib import Path

DOCUMENT = Path(__file__).with_name("openapi.yaml")
ROUTINES = Path(__file__).with_name("routines.arazzo.yaml")
