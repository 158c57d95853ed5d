"""The operator's rules, and who may approve what under them."""
