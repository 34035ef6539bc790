"""Genetic algorithms in JAX: thousands of seeded runs in one call."""

import sys

from gajax import presets, problems, schemata
from gajax.algorithms import GA, Islands, PerIsland
from gajax.loop import Snapshot, evolve, recording, stopping
from gajax.objective import Problem
from gajax.operators import crossover, local_search, mutation, scaling, selection, survival
from gajax.results import Result
from gajax.runner import Interrupted, run
from gajax.runner.designs import *
from gajax.runner.loading import *
from gajax.runner.python_fitness import *
from gajax.schemata import *
from gajax.settings import Sweep, schedules
from gajax.spaces import *
from gajax.version import __version__

# So that `from gajax.mutation import BitFlip` works as well as `gx.mutation.BitFlip`.
for _module in (
    crossover,
    local_search,
    mutation,
    recording,
    scaling,
    schedules,
    selection,
    stopping,
    survival,
):
    sys.modules[f"gajax.{_module.__name__.rpartition('.')[2]}"] = _module
