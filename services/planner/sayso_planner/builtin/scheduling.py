"""Which lookups to propose now, and which calls to announce for later. Both keep to the order of the request."""

from collections.abc import Sequence

from sayso.model.steps import PlannedStep, Route
from sayso_planner.builtin.drafting import Drafter
from sayso_planner.builtin.readings import Found, Node


def schedule(
    goals: Sequence[Node], contents: set[Node], drafter: Drafter, may_wait: bool
) -> tuple[list[PlannedStep], list[Route]]:
    """`contents` are the goals that fill what the goal before them creates."""
    waiting = _can_wait(goals, drafter.settled) if may_wait else set()
    now = sorted((entry for entry in drafter.wanted if entry[0] not in waiting), key=lambda entry: entry[0].place)
    done = drafter.settled - {found.node for found, _ in drafter.wanted if found in waiting}
    nodes: list[Node] = []
    for goal in goals:
        nodes = [*list(goal.walk())[:-1], *nodes, goal] if goal in contents else [*nodes, *goal.walk()]
    operations = [node.action.operation for node in dict.fromkeys(nodes) if node not in done]
    routes = [Route(api=operation.api, method=operation.method, path=operation.path) for operation in operations]
    # A route that several readings share comes after all that any of them needs first.
    return [step for _, step in now], list(dict.fromkeys(reversed(routes)))[::-1]


def _can_wait(goals: Sequence[Node], settled: set[Node]) -> set[Found]:
    """Lookups that no other needs, behind one that takes another round anyway. If that one fails, they are spared."""
    direct = [found for goal in goals if not _inherits(goal) for found in goal.found]
    every = [found for goal in goals for node in goal.walk() for found in node.found]
    # One step may serve two uses of a lookup.
    needed = {found.node.action for found in every if found not in direct}
    needed |= {inner.node.action for found in every for inner in found.node.found}
    later = [found.place for found in every if found.node not in settled]
    return {found for found in direct if later and min(later) < found.place and found.node.action not in needed}


def _inherits(goal: Node) -> bool:
    return any("inherited" in found.node.fills.values() for found in goal.found)
