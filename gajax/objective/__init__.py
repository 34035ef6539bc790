"""What is optimised, and what "better" means."""

from gajax.objective.population import Evaluation, Population
from gajax.objective.problem import Problem

__all__ = ["Evaluation", "Population", "Problem"]
