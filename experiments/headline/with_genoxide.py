"""The workloads in genoxide (Rust), with a process on each core."""

import functools
import multiprocessing
from concurrent.futures import ProcessPoolExecutor

import genoxide
import numpy as np
import workloads as w
from genoxide.problems.binary import OneMax


def one_run(name, seed):
    mutated = w.INVERSION if name == "tours" else 1.0
    if name == "tours":
        space, fitness = genoxide.Permutation(w.CITIES), lambda tours: w.tour_length(tours, np)
        crossover, mutation = genoxide.OrderCrossover(), genoxide.InversionMutation()
    elif name == "reals":
        space = genoxide.Real((-w.BOUND, w.BOUND), length=w.REALS)
        fitness, crossover = genoxide.problems.Rastrigin(w.REALS), genoxide.UniformCrossover()
        mutation = genoxide.GaussianMutation(w.SIGMA / (2 * w.BOUND), rate=1 / w.REALS)
    else:
        space = genoxide.Binary(w.BITS)
        fitness = OneMax(w.BITS) if name == "bits" else lambda genomes: genomes.sum(1)
        crossover, mutation = genoxide.PointCrossover(1), genoxide.BitFlip(rate=1 / w.BITS)
    ga = genoxide.Ga(
        space,
        seed=seed,
        population_size=w.POPULATION,
        objective="maximize" if name.startswith("bits") else "minimize",
        select=genoxide.Tournament(w.TOURNAMENT),
        crossover=crossover,
        crossover_rate=w.CROSSOVER,
        mutation=mutation,
        mutation_rate=mutated,
        scheme=genoxide.Generational(0),
    )
    in_python = name in ("bits-user", "tours")
    return ga.run(fitness, generations=w.GENERATIONS, batch=in_python).best_fitness


@functools.cache
def pool():
    return ProcessPoolExecutor(mp_context=multiprocessing.get_context("spawn"))


def contender(name, runs):
    run = functools.partial(one_run, name)
    return lambda: (None, list(pool().map(run, range(runs), chunksize=8)))
