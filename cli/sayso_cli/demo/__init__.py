"""A small watchlist API for `sayso demo` to work on."""
