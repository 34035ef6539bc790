"""The public name of `gajax.operators.crossover`."""

from gajax.operators.crossover import *  # noqa: F403
