"""The only code that calls an API or reads its credentials."""
