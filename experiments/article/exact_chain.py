"""The simple GA as an exact Markov chain, from its definition alone, in NumPy.

A genome is a whole number, read as bits. A state is a population, as a sorted tuple of genomes.
"""

import functools
import itertools

import numpy as np


def pair_of_children(population, fitness, bits, pc, pm):
    """`[c, d]`: the chance that one mating gives children `c` and `d`."""
    genomes = np.arange(2**bits)
    wheel = np.bincount(population, minlength=2**bits) * np.asarray(fitness, float)
    parents = np.outer(wheel, wheel) / wheel.sum() ** 2
    crossed = (1 - pc) * parents
    a, b = genomes[:, None], genomes[None]
    for tail_length in range(1, bits):
        differ = (a ^ b) & (2**tail_length - 1)
        np.add.at(crossed, (a ^ differ, b ^ differ), parents * pc / (bits - 1))
    flips = np.bitwise_count(a ^ b).astype(int)
    mutation = pm**flips * (1 - pm) ** (bits - flips)
    return mutation.T @ crossed @ mutation


def after(generations, start, fitness, bits, pc, pm):
    """The chance of each state, `generations` after the population `start`, whose size is even."""
    orderings = [tuple(sorted(p)) for p in itertools.product(range(2**bits), repeat=len(start))]
    states = sorted(set(orderings))
    number = {state: index for index, state in enumerate(states)}
    state_of = np.array([number[state] for state in orderings])

    def row(state):
        pair = pair_of_children(state, fitness, bits, pc, pm)
        children = functools.reduce(np.multiply.outer, [pair] * (len(start) // 2))
        return np.bincount(state_of, children.ravel())

    chain = np.linalg.matrix_power(np.array([row(state) for state in states]), generations)
    return dict(zip(states, chain[number[tuple(sorted(start))]], strict=True))
