"""`gx.run`."""

import functools
import math
import time
from typing import Any

import jax
import numpy as np

from gajax.algorithms import GA, Algorithm
from gajax.loop.job import UNLIMITED, Job
from gajax.objective import Problem
from gajax.results import Result
from gajax.results.axes import Axis
from gajax.runner.collecting import collect, environment
from gajax.runner.grid import Grid
from gajax.runner.ledger import Ledger
from gajax.runner.replay import replay
from gajax.runner.scheduler import Interrupted, Scheduler
from gajax.runner.seeds import MOST_RUNS, as_seeds
from gajax.runner.tiling import check_fit, engine_for, narrowed
from gajax.runner.workload import Workload
from gajax.settings.fields import Range


def run(
    problem: Problem,
    algorithm: Algorithm | None = None,
    *,
    seed: int | None = None,
    seeds: Any = None,
    generations: int | None = None,
    target: float | None = None,
    seconds: float | None = None,
    stop: Any = (),
    record: Any = (),
    initial: Any = None,
    devices: Any = None,
) -> Result:
    """Run a GA on a problem, for one seed or many and for every cell of any sweeps.

    A run ends at the first of `generations`, `target`, `seconds` and `stop` that is met.

    >>> runs = gx.run(gx.problems.onemax(20), seeds=4, generations=100, target=20)
    >>> runs.best_fitness.tolist()
    [20, 20, 20, 20]
    """
    started = time.perf_counter()
    job = Job(
        problem,
        GA() if algorithm is None else algorithm,
        UNLIMITED if generations is None else generations,
        target,
        stop,
        record,
        initial,
    )
    if generations is None and target is None and seconds is None and job.stop == ():
        raise TypeError("Say when to stop: give generations=, target=, seconds= or stop=")
    budget = (
        math.inf if seconds is None else Range(0, math.inf, positive=True).check(seconds, "seconds")
    )
    devices = jax.local_devices() if devices is None else list(devices)
    grid, seed_list = Grid(job), as_seeds(seed, seeds)
    Range(1, MOST_RUNS, whole=True).check(
        math.prod(grid.shape) * len(seed_list), "The number of runs"
    )
    batches = grid.batches(seed_list)
    check_fit(batches, devices)
    engines = [engine_for(batch, devices) for batch in batches]
    engines = [narrowed(engine, devices) for engine in engines]
    workloads = [Workload(e, Ledger(b, e.shapes)) for e, b in zip(engines, batches, strict=True)]
    for workload in workloads:
        workload.enqueue(np.arange(workload.ledger.batch.size))

    def result(unfinished: str, final: bool = True) -> Result:
        collected = collect(
            workloads,
            (*grid.axes, Axis("seed", seed_list)),
            unfinished=unfinished,
            provenance=environment(devices) | {"seconds": time.perf_counter() - started},
            rerun=functools.partial(replay, batches=batches, devices=devices),
            final=final,
        )
        return collected.sel(seed=seed_list[0]) if seeds is None else collected

    try:
        Scheduler(workloads, devices, started + budget).run(lambda: None)
    except KeyboardInterrupt:
        interrupted = Interrupted()
        interrupted.result = result("interrupted")
        raise interrupted from None
    return result("seconds")
