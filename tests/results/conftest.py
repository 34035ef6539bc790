import jax.numpy as jnp
import pytest

import gajax as gx
from gajax import recording

OPTIONS = ["=cmd()", None, ("a", 1), len]


@pytest.fixture(scope="package")
def sweep():
    """Ragged, with runs that stop early and recorders of different periods."""
    flips = gx.mutation.BitFlip(rate=gx.Sweep([0.0, 0.05, 0.2]))
    ga = gx.GA(gx.Sweep([6, 10]), gx.selection.Tournament(3), gx.crossover.Uniform(), flips)
    record = [recording.Population(every=4), recording.Fitness(every=2), "evaluations"]
    record.append(recording.Custom(lambda run: run.fitness.min(), "least", every=3))
    return gx.run(gx.problems.onemax(16), ga, seeds=5, generations=20, target=16, record=record)


@pytest.fixture(scope="package")
def mixed():
    """Dict genomes on islands, under a constraint that only the first limit lets them meet."""
    problem = gx.Problem(
        {"kind": gx.Choice(OPTIONS), "x": gx.Reals(0, 1, 2)},
        minimize=lambda genome: {"kind": genome["kind"] * 1.0, "size": genome["x"].sum()},
        constraints=lambda genome, data: genome["x"][0] - data["limit"],
        data={"limit": gx.Sweep([0.9, -1.0])},
        parts=True,
    )
    record = ["population", recording.HallOfFame(3)]
    islands = gx.Islands(
        gx.GA(6, gx.selection.Tournament(), None, None, gx.survival.Plus()), count=2
    )
    return gx.run(problem, islands, seeds=[4, 9], generations=gx.Sweep([0, 3]), record=record)


@pytest.fixture(scope="package")
def several():
    problem = gx.Problem(
        gx.Bits(8),
        objectives=lambda bits: {"cost": bits[:4].sum(), "gain": jnp.sum(bits)},
        minimize="cost",
        maximize="gain",
    )
    return gx.run(problem, gx.GA(8), seeds=3, generations=4)
