"""Moved to `packing`."""

from gajax.problems.packing import knapsack, parse, resembles

__all__ = ["knapsack"]
