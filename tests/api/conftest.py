import pytest

from tests.harness.stack import shop

USERS = """
[users.ada]
token = "${ADA_TOKEN}"
roles = ["request", "approve"]

[users.bob]
token = "bob-token"

[users.eve]
token = "eve-token"

[users.kim]
token = "kim-token"
roles = ["approve"]
"""


@pytest.fixture(scope="session")
def team(make_session_stack, shared_target):
    """Bob and Eve only request, Kim only approves, and Ada does both."""
    return make_session_stack(shop(shared_target, USERS), env={"ADA_TOKEN": "ada-token"})


def _user(name):
    return pytest.fixture(lambda team: team.as_user(f"{name}-token"), name=name, scope="session")


ada, bob, eve, kim = _user("ada"), _user("bob"), _user("eve"), _user("kim")
