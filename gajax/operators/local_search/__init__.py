"""Local search: improving each child before it is scored."""

from gajax.operators.local_search.base import LocalSearch

__all__ = ["LocalSearch"]
