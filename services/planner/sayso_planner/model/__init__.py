"""A language model as the planner, behind the same validator as the built-in one."""

from sayso_planner.model.client import try_model
from sayso_planner.model.planner import ModelPlanner

__all__ = ["ModelPlanner", "try_model"]
