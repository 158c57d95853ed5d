"""Errors whose text is written for the person who has to act on them."""


class SaysoError(Exception):
    """Names the cause and the next step. Shown without a traceback."""


class ConfigError(SaysoError):
    """The configuration, the environment or an API document cannot be used."""


class UnavailableError(SaysoError):
    """NATS or MongoDB did not answer. The same request may work later."""


class NewerFormatError(UnavailableError):
    """A newer Sayso wrote this, so it is left for a replica of that version."""

    def __init__(self) -> None:
        super().__init__("This data is from a newer Sayso. Upgrade this one.")


class StepError(SaysoError):
    """A step does not fit its API's document."""

    def __init__(self, field: str, problem: str, step: int | None = None) -> None:
        """`field` is dotted, such as `body.count`; `step` counts from 1."""
        super().__init__(field, problem, step)
        self.field = field
        self.problem = problem
        self.step = step

    def __str__(self) -> str:
        place = f"Step {self.step}, {self.field}" if self.step else self.field
        return f"{place}: {self.problem}"
