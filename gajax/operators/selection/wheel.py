"""Selection in proportion to weight, in integer arithmetic."""

import jax.numpy as jnp
from jax import Array, lax

from gajax import randomness
from gajax.kernels import materialize, running_total
from gajax.objective.order import is_number
from gajax.operators.selection.base import Selection


class Roulette(Selection):
    """Picks each member with a probability in proportion to its weight (Holland, 1975).

    The weight is the fitness. If any fitness is negative, or is a positive cost to minimise, the
    weight is how much better a member is than the worst. NaN and the worst infinity weigh
    nothing, and the best infinity takes all. If nothing has weight, picks are uniform among the
    best.

    >>> gx.selection.Roulette()(jax.random.key(0), jnp.array([0, 0, 7]), 3).tolist()
    [2, 2, 2]
    """

    def draw(self, key: Array, size: int, count: int) -> Array:
        """Where each spin stops: a 64-bit fraction of a turn, as two rows of words."""
        return randomness.words(key, (2, count))

    def apply(self, plan: Array, scores: Array) -> Array:
        edges = wheel_edges(weights(scores))
        return slot_at(edges, randomness.scale(plan[0], plan[1], edges[-1]))


def weights(scores: Array) -> Array:
    """Roulette weights as uint32, not all zero. Exact for 32-bit whole numbers."""
    if jnp.issubdtype(scores.dtype, jnp.floating):
        whole = _float_weights(scores)
    else:
        unsigned = jnp.dtype(f"uint{8 * scores.dtype.itemsize}")
        whole = (scores - jnp.minimum(scores.min(), 0)).astype(unsigned)
        if unsigned.itemsize > 4:
            whole >>= 32 - jnp.minimum(lax.clz(whole.max()), 32)
    whole = whole.astype(jnp.uint32)
    return materialize(jnp.where(whole.any(), whole, (scores == scores.max()).astype(jnp.uint32)))


def _float_weights(scores: Array) -> Array:
    finite = is_number(scores) & (scores < jnp.inf)
    halves = jnp.where(finite, scores / 2, 0)  # Halved, so that differences cannot overflow.
    excess = jnp.where(finite & (scores.max() < jnp.inf), halves - halves.min(initial=0), 0)
    # Scaled by exact powers of two, so whole numbers held as floats stay exact on every device.
    info, bits = jnp.finfo(scores.dtype), jnp.dtype(f"int{8 * scores.dtype.itemsize}")
    exponent = lax.bitcast_convert_type(excess.max(), bits) >> info.nmant
    inverse = jnp.maximum(2 * info.maxexp - 2 - exponent, 1) << info.nmant
    return excess * lax.bitcast_convert_type(inverse, scores.dtype) * 2.0**30


def wheel_edges(weights: Array) -> Array:
    """The running total of uint32 weights, scaled down only if it passes 32 bits."""
    low = materialize(running_total(weights))
    high = materialize(running_total((low < weights).astype(jnp.uint32)))
    excess_bits = 32 - lax.clz(high[-1])
    return materialize(high << 32 - excess_bits | low >> excess_bits)


def slot_at(edges: Array, points: Array) -> Array:
    """For each point below the last edge, the first slot whose edge lies above it."""
    method = "compare_all" if len(edges) <= 256 else "scan_unrolled"
    return jnp.searchsorted(edges, points, side="right", method=method).astype(jnp.int32)
