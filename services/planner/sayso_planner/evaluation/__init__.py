"""Scores a planner on requests with known answers. No API is called."""

from sayso_planner.evaluation.cases import Case, read_cases
from sayso_planner.evaluation.scoring import Outcome, Summary, summarise, try_case

__all__ = ["Case", "Outcome", "Summary", "read_cases", "summarise", "try_case"]
