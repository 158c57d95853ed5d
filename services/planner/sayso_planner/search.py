"""The search of the catalog that the planners share."""

from sayso.search import OperationSearch

__all__ = ["OperationSearch"]
