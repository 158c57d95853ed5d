"""What the planner remembers of a task between turns. It travels in the draft's `memo`."""

from typing import Literal

from pydantic import BaseModel, Field, ValidationError

from sayso.contracts.planning import Ask
from sayso.model.jsontext import JsonObject


class Pending(BaseModel):
    """The question that the next message may answer."""

    about: Literal["operation", "record", "fields", "other"] = "other"
    part: int = 0
    # The keys of operations, or the values of records, in the order shown, and the text of each.
    choices: list[str] = Field(default_factory=list)
    labels: list[str] = Field(default_factory=list)
    # For a record: what was sought.
    sought: str = ""
    # For fields: the value shown in each, and the pointers of those that need one.
    shown: JsonObject = Field(default_factory=dict)
    needed: list[str] = Field(default_factory=list)


class Settled(BaseModel):
    """What the user has said of one part of the request since making it."""

    operation: str = ""
    # By pointer into the step.
    values: JsonObject = Field(default_factory=dict)
    # The user has seen its fields, and the words that are not acted on.
    reviewed: bool = False
    wants_choices: bool = False


class Task(BaseModel):
    request: str = ""
    # The user's other words in this task, which are sources of values too.
    said: list[str] = Field(default_factory=list)
    # Whether its later commands only give values for the first. None until that is decided.
    joined: bool | None = None
    parts: dict[str, Settled] = Field(default_factory=dict)
    # The value of the record that the user chose, by what was sought.
    picked: dict[str, str] = Field(default_factory=dict)
    # By the key of a lookup that was proposed, the key of the one that a person ran instead.
    edits: dict[str, str] = Field(default_factory=dict)
    proposed: list[JsonObject] = Field(default_factory=list)
    pending: Pending | None = None
    # The path values of the task before and the stems of its object, and the same of this task for the next.
    earlier: JsonObject = Field(default_factory=dict)
    topic: list[str] = Field(default_factory=list)
    own_values: JsonObject = Field(default_factory=dict)
    own_topic: list[str] = Field(default_factory=list)

    def part(self, number: int) -> Settled:
        return self.parts.setdefault(str(number), Settled())

    def next(self, request: str) -> "Task":
        """A new task, which may lean on this one."""
        return Task(request=request, earlier=self.own_values, topic=self.own_topic)


def task_of(ask: Ask) -> Task:
    """A memo of another planner or release gives a task that has only its goal."""
    try:
        task = Task.model_validate(ask.memo)
    except ValidationError:
        task = Task()
    task.request = task.request or ask.goal
    return task
