"""Ranks the readings of a request by fitted weights. `search.py` says how."""
