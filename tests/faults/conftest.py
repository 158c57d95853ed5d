"""Two stacks serve all the scenarios: one with replicas that is left running, and one that is there to be broken."""

import pytest

from tests.faults.support import KEY, TEAM_SETTINGS, fragile_config
from tests.harness.servers import Mongod
from tests.harness.stack import shop


@pytest.fixture(scope="session")
def team(make_session_stack, shared_target):
    tokens = {f"{user.upper()}_TOKEN": f"{user}-token-for-the-tests" for user in ("ada", "bob", "cy")}
    stack = make_session_stack(
        shop(shared_target, TEAM_SETTINGS),
        replicas={"approval": 2, "executor": 2},
        env={"SAYSO_NATS_ACK_SECONDS": "1", "SHOP_KEY": KEY, **tokens},
    )
    stack.client, stack.bob, stack.cy = map(stack.as_user, tokens.values())
    return stack


@pytest.fixture(scope="session")
def _fragile(make_session_stack, shared_target, tmp_path_factory):
    mongod = Mongod(tmp_path_factory.mktemp("fragile"))
    try:
        stack = make_session_stack(
            fragile_config(shared_target),
            mongo_url=mongod.start().wait().url,
            replicas={"planner": 0, "executor": 2},
            env={"SAYSO_NATS_ACK_SECONDS": "1"},
            start=False,
        )
        stack.mongod = mongod
        yield stack
        # While its server is up: the driver would otherwise wait half a minute to say goodbye.
        stack.close()
    finally:
        mongod.kill()


@pytest.fixture
def fragile(_fragile):
    """Has a `mongod` of its own. Whatever the last test killed is started again."""
    _fragile.mongod.start().wait()
    return _fragile.start()
