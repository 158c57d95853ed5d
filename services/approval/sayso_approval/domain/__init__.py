"""The rules of the conversation, with no I/O: see `decide`."""
