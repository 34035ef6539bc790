"""The public names. `gajax` imports them when the first is used."""

from gajax import (
    adaptation,
    crossover,
    local_search,
    mutation,
    presets,
    problems,
    recording,
    scaling,
    schedules,
    schemata,
    selection,
    stopping,
    survival,
)
from gajax.algorithms import GA, Islands, PerIsland
from gajax.loop import Snapshot, evolve
from gajax.objective import Problem
from gajax.results import Result
from gajax.runner import Interrupted, Progress, run
from gajax.runner.designs import *
from gajax.runner.loading import *
from gajax.runner.python_fitness import *
from gajax.schemata import *
from gajax.settings import Sweep
from gajax.spaces import *
