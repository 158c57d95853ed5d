"""What the tests of stored formats share."""


def within(old, new):
    """Everything in `old` is in `new`, which may have more fields."""
    if isinstance(old, dict):
        return all(key in new and within(value, new[key]) for key, value in old.items())
    if isinstance(old, list):
        return len(old) == len(new) and all(map(within, old, new))
    return old == new
