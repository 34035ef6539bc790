"""The four headline workloads."""

import numpy as np

NAMES = ("bits", "bits-user", "reals", "tours")
POPULATION, GENERATIONS, TOURNAMENT, CROSSOVER = 256, 100, 3, 0.9
BITS = 1024
REALS, BOUND, SIGMA = 128, 5.12, 0.5
CITIES, INVERSION = 100, 0.2

_POINTS = np.random.default_rng(0).random((CITIES, 2))
DISTANCES = np.linalg.norm(_POINTS[:, None] - _POINTS[None], axis=-1).astype(np.float32)


def rastrigin(x, xp):
    return 10 * REALS + (x * x - 10 * xp.cos(2 * np.pi * x)).sum(-1)


def tour_length(tour, xp):
    return xp.asarray(DISTANCES)[tour, xp.roll(tour, -1, -1)].sum(-1)
