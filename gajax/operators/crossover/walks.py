"""The crossovers that go from item to item, each for one pair of parents and in linear time.

Every loop reads an array only in its newest state. A read of an older state would make XLA copy
the whole array at each step.
"""

from typing import Any

import jax.numpy as jnp
import numpy as np
from jax import Array, lax

from gajax.sequential import Stream, read, write

_UNSEEN = 2
# More neighbours than any item has, however often it is counted down.
_USED = np.int32(2**30)


def map_stretch(genome: Array, mate: Array, start: Array, stop: Array) -> Array:
    """`genome` outside `start:stop`, once exchanges have brought in the mate's stretch."""

    def bring(place: Array, carry: tuple[Array, Array]) -> tuple[Array, Array]:
        return _make_room(*carry, place, read(mate, place))

    return lax.fori_loop(start, stop, bring, (genome, _inverse(genome)))[0]


def alternate_cycles(genome: Array, mate: Array) -> Array:
    """Which places lie in the second, fourth, ... cycle from the left."""
    length, place_of = len(genome), _inverse(genome)

    def visit(start: Array, carry: tuple[Array, Array]) -> tuple[Array, Array]:
        sides, cycles, is_new = carry

        def mark(walk: Any) -> Any:
            sides, place, _ = walk
            following = _at(place_of, read(mate, place)).astype(jnp.int32)
            return write(sides, place, cycles & 1), following, following != start

        sides = lax.while_loop(lambda walk: walk[2], mark, (sides, start, is_new))[0]
        next_is_new = read(sides, jnp.minimum(start + 1, length - 1)) == _UNSEEN
        return sides, cycles + is_new.astype(jnp.int32), next_is_new

    first = jnp.full(length, _UNSEEN, jnp.uint8), jnp.int32(0), jnp.bool_(True)
    return _for_each_place(length, visit, first)[0] == 1


def follow_edges(genome: Array, mate: Array, stream: Stream) -> Array:
    """The child of edge recombination. Beyond the current place, it holds the unused items."""
    length, place_of = len(genome), _inverse(genome)
    neighbours = _neighbours(genome, mate)
    counts = sum((side < length).astype(jnp.int32) for side in neighbours)

    def step(place: Array, carry: Any) -> Any:
        child, unused, place_of, counts, item, stream = carry
        unused, place_of = _make_room(unused, place_of, place, item)
        counts = write(counts, item, _USED)
        nearby = [read(side, item) for side in neighbours]
        for neighbour in nearby:
            counts = write(counts, neighbour, read(counts, neighbour) - 1)
        closest, count = _fewest(nearby, [read(counts, one) for one in nearby], stream)
        # One draw serves both choices, since only one of them is used.
        stream, skipped = stream.below(length - 1 - place)
        later = jnp.minimum(place + 1 + skipped, length - 1)
        following = jnp.where(count < 4, closest, read(unused, later).astype(jnp.int32))
        return write(child, place, item), unused, place_of, counts, following, stream

    first = genome, genome, place_of, jnp.append(counts, _USED), genome[0].astype(jnp.int32)
    return _for_each_place(length, step, (*first, stream))[0]


def _neighbours(genome: Array, mate: Array) -> list[Array]:
    """Each item's four neighbours. One that both parents have is replaced once by the length."""
    ours, theirs = (
        [_by_item(tour, jnp.roll(tour, side).astype(jnp.int32)) for side in (1, -1)]
        for tour in (genome, mate)
    )
    return ours + [jnp.where((one == ours[0]) | (one == ours[1]), len(mate), one) for one in theirs]


def _fewest(items: list[Array], counts: list[Array], stream: Stream) -> tuple[Array, Array]:
    """One of the items with the lowest count, chosen at random, and that count."""
    fewest = jnp.minimum(jnp.minimum(*counts[:2]), jnp.minimum(*counts[2:]))
    tied = [(count == fewest).astype(jnp.int32) for count in counts]
    skipped, chosen = stream.below(sum(tied))[1], items[0]
    for was_tied, item in zip(tied, items[1:], strict=False):
        skipped -= was_tied
        chosen = jnp.where(skipped >= 0, item, chosen)
    return chosen, fewest


def _make_room(order: Array, place_of: Array, place: Array, item: Array) -> tuple[Array, Array]:
    """Move the item at `place` to where `item` is. `order[place]` is left as it was."""
    order = write(order, _at(place_of, item).astype(jnp.int32), read(order, place))
    return order, write(place_of, read(order, place).astype(jnp.int32), _at(place_of, item))


def _inverse(order: Array) -> Array:
    return _by_item(order, jnp.arange(len(order), dtype=jnp.int32))


def _by_item(order: Array, values: Array) -> Array:
    """`values`, which go with the places of `order`, arranged by the item at each."""

    def note(place: Array, table: Array) -> Array:
        return write(table, read(order, place).astype(jnp.int32), read(values, place))

    return _for_each_place(len(order), note, values)


def _at(table: Array, item: Array) -> Array:
    return read(table, item.astype(jnp.int32))


def _for_each_place(length: int, step: Any, first: Any) -> Any:
    return lax.fori_loop(np.int32(0), np.int32(length), step, first)
