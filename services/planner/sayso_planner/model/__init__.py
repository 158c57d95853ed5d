"""A language model as the planner, behind the same validator as the built-in one."""

from sayso_planner.model.planner import ModelPlanner

__all__ = ["ModelPlanner"]
