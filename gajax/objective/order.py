"""Direction, NaN and ties, settled once. A tie goes to the earlier member."""

import jax.numpy as jnp
from jax import Array, lax
from jax.typing import ArrayLike

from gajax.kernels import materialize

Merit = tuple[Array, ...]
"""Keys that are compared in turn, higher being better. They hold across populations."""


def ascending(fitness: ArrayLike, maximize: bool = True) -> Array:
    """Values in the order of `fitness`, where higher is better and NaN is lowest of all.

    The map loses nothing: whole numbers stay whole, and are flipped by their bits.
    """
    fitness = jnp.asarray(fitness)
    is_float = jnp.issubdtype(fitness.dtype, jnp.floating)
    if fitness.dtype.itemsize < 4:
        fitness = fitness.astype(jnp.float32 if is_float else jnp.int32)
    if not is_float:
        return fitness if maximize else ~fitness
    numbers = jnp.maximum(fitness if maximize else -fitness, jnp.finfo(fitness.dtype).min)
    return jnp.where(jnp.isnan(fitness), -jnp.inf, numbers)


def as_scores(fitness: ArrayLike, maximize: bool = True) -> Array:
    """`ascending`, placed so that a score is the fitness, or minus the cost, where that fits."""
    scores = ascending(fitness, maximize)
    if maximize or jnp.issubdtype(scores.dtype, jnp.floating):
        return scores
    if jnp.issubdtype(scores.dtype, jnp.unsignedinteger):
        return scores - scores.min()
    return scores + (scores.max() < jnp.iinfo(scores.dtype).max).astype(scores.dtype)


def is_number(scores: Array) -> Array:
    """Which scores stand for a fitness other than NaN and the worst infinity."""
    if jnp.issubdtype(scores.dtype, jnp.floating):
        return scores > jnp.finfo(scores.dtype).min
    return jnp.ones(scores.shape, bool)


def lowest(values: Array) -> Array:
    """The lowest value of the dtype of `values`."""
    is_float = jnp.issubdtype(values.dtype, jnp.floating)
    return jnp.asarray(-jnp.inf if is_float else jnp.iinfo(values.dtype).min, values.dtype)


def best_index(merit: Merit, among: Array | None = None) -> Array:
    """The place of the best member, optionally `among` some. There must be one."""
    count = len(merit[0])
    tied = jnp.ones(count, bool) if among is None else among
    for key in merit:
        tied &= key == jnp.where(tied, key, lowest(key)).max()
    return jnp.where(tied, jnp.arange(count, dtype=jnp.int32), count - 1).min()


def beats(first: Merit, second: Merit) -> Array:
    """Whether `first` is strictly better, member by member."""
    better = first[-1] > second[-1]
    for mine, theirs in zip(first[-2::-1], second[-2::-1], strict=True):
        better = (mine > theirs) | ((mine == theirs) & better)
    return better


def best_first(merit: Merit) -> Array:
    """The members' places, from best to worst."""
    flipped = [-key if jnp.issubdtype(key.dtype, jnp.floating) else ~key for key in merit]
    order = jnp.arange(len(merit[0]), dtype=jnp.int32)
    return lax.sort((*flipped, order), num_keys=len(merit), is_stable=True)[-1]


def fittest(scores: Array, count: int) -> Array:
    """The places of the `count` highest scores, from the best down."""
    if not 0 < count <= 4:
        return best_first((scores,))[:count]
    # A few passes cost far less than a sort.
    places, left, found = jnp.arange(len(scores), dtype=jnp.int32), None, []
    for _ in range(count):
        found.append(materialize(best_index((scores,), left)))
        left = places != found[-1] if left is None else left & (places != found[-1])
    return jnp.stack(found)


def ranks(merit: Merit) -> Array:
    """For each member, 1 more than the number of members that it beats."""
    order = best_first(merit)[::-1]
    rising = tuple(key[order] for key in merit)
    steps_up = beats(tuple(key[1:] for key in rising), tuple(key[:-1] for key in rising))
    places = jnp.arange(len(order), dtype=jnp.int32)
    beaten = lax.cummax(jnp.where(jnp.pad(steps_up, (1, 0)), places, 0))
    return jnp.zeros_like(places).at[order].set(beaten + 1, unique_indices=True)
