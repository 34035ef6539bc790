"""For each city, the few others that are worth going to next."""

import functools

import jax
import jax.numpy as jnp
from jax import Array, lax

from gajax.sequential import each_row, read, write


@functools.partial(jax.jit, static_argnums=1)
def neighbour_lists(distances: Array, count: int) -> Array:
    """`count` other cities for each city, the nearest first.

    The nearest cities alone would never lead out of a cluster. So up to half of a list goes to
    cities, however far, that lie nearer to this one than to any listed so far. That includes the
    relative neighbourhood graph (Toussaint, 1980) as far as there is room, and needs no coordinates.
    """
    cities = jnp.arange(len(distances), dtype=jnp.int32)
    lists = each_row(functools.partial(_list_of, count=count), cities, distances)
    lengths = jnp.take_along_axis(distances, lists, 1)
    return lax.sort((lengths, lists), num_keys=2)[1]


def _list_of(city: Array, distances: Array, count: int) -> Array:
    size, lengths = len(distances), read(distances, city)
    cities = jnp.arange(size, dtype=jnp.int32)
    whole = jnp.issubdtype(lengths.dtype, jnp.integer)
    farthest = jnp.iinfo(lengths.dtype).max if whole else jnp.inf

    def add(place: Array, state: tuple[Array, Array, Array]) -> tuple[Array, Array, Array]:
        listed, unlisted, exposed = state
        eligible = jnp.where(exposed.any() & (2 * place < count), exposed, unlisted)
        shortest = jnp.where(eligible, lengths, farthest).min()
        nearest = jnp.where(eligible & (lengths == shortest), cities, size - 1).min()
        unlisted &= cities != nearest
        exposed &= unlisted & (lengths <= read(distances, nearest))
        return write(listed, place, nearest), unlisted, exposed

    start = (jnp.zeros(count, jnp.int32), cities != city, cities != city)
    return lax.fori_loop(jnp.int32(0), jnp.int32(count), add, start)[0]
