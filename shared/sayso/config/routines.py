"""`[routines]`: reviewed plans with inputs, written as Arazzo workflows."""

from pydantic import Field

from sayso.config.section import File, Section


class RoutinesConfig(Section):
    files: list[File] = Field(default_factory=list)
