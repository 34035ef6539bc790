"""The workloads in gajax, as a user writes them."""

import jax.numpy as jnp
import workloads as w

import gajax as gx


def setup(name):
    """The problem and the GA of a workload."""
    if name == "reals":
        space = gx.Reals(-w.BOUND, w.BOUND, w.REALS)
        problem = gx.Problem(space, minimize=lambda x: w.rastrigin(x, jnp))
        variation = gx.crossover.Uniform(w.CROSSOVER), gx.mutation.Gaussian(w.SIGMA, 1 / w.REALS)
    elif name == "tours":
        problem = gx.problems.tsp(w.DISTANCES)
        variation = gx.crossover.Order(w.CROSSOVER), gx.mutation.Inversion(w.INVERSION)
    else:
        users = gx.Problem(gx.Bits(w.BITS), maximize=jnp.sum)
        problem = users if name == "bits-user" else gx.problems.onemax(w.BITS)
        variation = gx.crossover.OnePoint(w.CROSSOVER), gx.mutation.BitFlip(1 / w.BITS)
    selection = gx.selection.Tournament(w.TOURNAMENT)
    return problem, gx.GA(w.POPULATION, selection, *variation, gx.survival.Generational(elites=0))


def contender(name, runs):
    problem, ga = setup(name)

    def call():
        result = gx.run(problem, ga, seeds=runs, generations=w.GENERATIONS)
        return result.history["best"][:, -1], result.best_fitness

    return call
