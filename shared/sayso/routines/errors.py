"""What can be wrong with a workflow, and with the inputs that it is given."""

import contextlib
from collections.abc import Iterator

from sayso.errors import SaysoError, StepError


class WorkflowError(SaysoError):
    """The workflow is faulty, or needs what a fixed plan cannot do."""


class InputError(StepError):
    def __init__(self, name: str, problem: str) -> None:
        """`name` is dotted if the fault is inside the input's value."""
        super().__init__(f"inputs.{name}", problem)
        self.name = name


@contextlib.contextmanager
def within(place: str) -> Iterator[None]:
    """Puts the place before a WorkflowError's text."""
    try:
        yield
    except WorkflowError as error:
        raise WorkflowError(f"{place}: {error}") from None
