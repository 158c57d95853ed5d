from tests.api.conftest import kim, team

__all__ = ["kim", "team"]
