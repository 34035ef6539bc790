"""The order of members under several objectives (Deb, Pratap, Agarwal and Meyarivan, 2002).

`values[n, objectives]` come from `order.ascending`: higher is better and none is NaN. A member of
a higher tier dominates all those of a lower one, which is how constraints come in.
"""

import jax
import jax.numpy as jnp
from jax import Array, lax

from gajax.kernels import materialize, take
from gajax.objective import order


def pareto_scores(values: Array, tiers: Array | None = None) -> Array:
    """Scores from 1 up, by front and then by crowding distance."""
    front, repeated = fronts(values, tiers)
    return order.ranks((-front, crowding(values, front, repeated)))


def fronts(values: Array, tiers: Array | None = None) -> tuple[Array, Array]:
    """Each member's front, from 0, and whether it repeats the values of an earlier member.

    Once sorted, a member can only dominate later ones, so one pass pushes each behind all that
    dominate it. The memory is linear, and the time is the same however many fronts there are.
    """
    keys = (*values.T,) if tiers is None else (tiers, *values.T)
    ranked = order.best_first(keys)
    keys = materialize(take(keys, ranked))
    starts, places = order.first_of_equals(keys), jnp.arange(len(values), dtype=jnp.int32)

    def push_back(front: Array, member: tuple[Array, order.Merit]) -> tuple[Array, None]:
        place, own = member
        dominated = jnp.asarray(True)
        # The sort has already compared the first objective.
        for column in range(1 - values.shape[1], 0):
            dominated &= keys[column] <= own[column]
        if tiers is not None:
            dominated |= keys[0] < own[0]
        behind = lax.dynamic_index_in_dim(front, place, 0, False, allow_negative_indices=False) + 1
        return jnp.where(dominated & (starts > place), jnp.maximum(front, behind), front), None

    front = lax.scan(push_back, jnp.zeros_like(places), (places, keys))[0]
    return materialize(take((front, starts < places), order.inverse(ranked)))


def crowding(values: Array, front: Array, repeated: Array) -> Array:
    """The gaps between a member's two neighbours in its front, summed over the objectives.

    Each gap is a share of the front's finite extent, and is infinite at the front's ends.
    A repeat has no room and takes none from others (Fortin and Parizeau, 2013).
    """
    groups = jnp.where(repeated, len(front), front)
    if values.shape[1] == 2:
        # Along a front of two objectives, one falls as the other rises.
        falling = order.best_first((groups, values[:, 0]))
        orders = jnp.stack([falling, falling[::-1]])
    else:
        orders = jax.vmap(lambda column: order.best_first((groups, column)))(values.T)
    gaps = jax.vmap(_gaps, (1, None, 0))(values, groups, orders)
    # Added in turn, since a reduction's order, and so its rounding, depends on the batch.
    return materialize(jnp.where(repeated, 0, sum(gaps[1:], gaps[0])))


def _gaps(values: Array, groups: Array, ranked: Array) -> Array:
    """One objective's share of the crowding distance. `ranked` lists each group, best first."""
    values, groups = materialize(take((values, groups), ranked))
    finite = order.is_finite(values)
    counted, count = jnp.where(finite, groups, len(groups)), len(groups) + 1
    extents = scaled_difference(
        jax.ops.segment_max(values, counted, count), jax.ops.segment_min(values, counted, count)
    )
    extent = take(extents, groups)
    gap = scaled_difference(jnp.roll(values, 1), jnp.roll(values, -1)) / jnp.where(
        extent > 0, extent, 1
    )
    inner = (groups[:-2] == groups[2:]) & finite[:-2] & finite[2:]
    inner = jnp.pad(inner, 1)[: len(values)]
    return take(materialize(jnp.where(inner, gap, jnp.inf)), order.inverse(ranked))


def scaled_difference(high: Array, low: Array) -> Array:
    """`high - low`, up to a constant factor, as a float that has not overflowed."""
    if jnp.issubdtype(high.dtype, jnp.floating):
        return high / 4 - low / 4
    return order.unsigned(high - low).astype(jnp.float32)
