"""Local search for magic squares: the rows, the columns, then one diagonal and the other."""

import functools
import math
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
from jax import Array, lax
from jax.experimental.xla_metadata import set_xla_metadata

from gajax import randomness
from gajax.kernels import choose, put_in_rows, take, take_in_rows
from gajax.objective import Problem
from gajax.operators.local_search.base import LocalSearch
from gajax.sequential import Stream, each_row, read, write
from gajax.settings import fields
from gajax.spaces import Permutation

__all__ = ["MagicLines"]

_MOVES_A_CELL = 200


class MagicLines(LocalSearch):
    """Mends a square of `problems.magic_square` in four stages, none of which undoes another.

    1. Swaps within a column mend the rows.
    2. Swaps within a row mend the columns.
    3. Exchanges of whole rows mend the falling diagonal.
    4. Exchanges of two rows and the same two columns mend the rising diagonal.

    Each move is scored in constant time by the change that it makes to its stage's squared errors.
    It is taken unless that rise is above a threshold (Dueck and Scheuer, 1990). A stage ends when
    its lines are right or its share of the budget is spent. A square that the search leaves worse
    is returned as it came.

    Args:
        budget: The most moves to score for one square. By default, 200 for each cell.

    >>> gx.GA(crossover=None, local_search=gx.local_search.MagicLines(budget=10_000)).local_search
    MagicLines(budget=10000)
    """

    suits = (Permutation,)
    budget: int | None = fields.number(None, low=0, whole=True)

    def for_problem(self, problem: Problem) -> Any:
        if getattr(problem, "family", None) != "magic":
            raise ValueError(
                "MagicLines suits only gx.problems.magic_square; "
                f"got {problem.name or 'a problem'} on {problem.space}"
            )
        return self

    def improve(
        self, key: Array, problem: Problem, genomes: Array, generation: Array
    ) -> tuple[Array, Array]:
        count, cells = genomes.shape
        order = math.isqrt(cells)
        budget = _MOVES_A_CELL * cells if self.budget is None else self.budget
        moves = jnp.zeros(count, jnp.int32)
        if order == 1:
            return genomes, moves

        *keys, scoring = randomness.split(key, 5)
        squares = genomes.astype(jnp.int32).reshape(count, order, order)
        diagonals = [functools.partial(_mend_diagonal, rising=up) for up in (False, True)]
        stages = [_mend_rows, _mend_columns, *diagonals]
        for done, (stage, key) in enumerate(zip(stages, keys, strict=True)):
            share = (budget - moves) // (len(stages) - done)
            squares, spent = stage(squares, Stream.rows(key, count), share)
            moves += spent

        searched = squares.reshape(count, cells).astype(genomes.dtype)
        before, after = (problem.score(scoring, g, generation).fitness for g in (genomes, searched))
        return choose(after <= before, searched, genomes), moves


class _Columns(NamedTuple):
    """One square while its columns are mended."""

    table: Array
    """The cells, then each value's place among them. As two arrays, XLA would give their updates
    to separate threads, which is a hundred times slower."""
    errors: Array
    stream: Stream
    moves_left: Array


def _magic_sum(order: int) -> int:
    """The sum of a line, for the stored values, which count from 0."""
    return order * (order**2 - 1) // 2


def _is_tolerable(rise: Array, order: int) -> Array:
    """Whether a rise in cost is about what a random swap does to two right lines, or less."""
    return rise <= order**4 / 3


def _mend_rows(squares: Array, streams: Stream, budgets: Array) -> tuple[Array, Array]:
    turned, moves = _mend_columns(squares.mT, streams, budgets)
    return turned.mT, moves


def _mend_columns(squares: Array, streams: Stream, budgets: Array) -> tuple[Array, Array]:
    count, order, _ = squares.shape
    cells = squares.reshape(count, -1)
    here = lax.broadcasted_iota(jnp.int32, cells.shape, 1)
    tables = jnp.concatenate([cells, put_in_rows(here, cells, here)], 1)
    errors = squares.sum(1, dtype=jnp.int32) - _magic_sum(order)
    tables, moves_left = each_row(_search_columns, _Columns(tables, errors, streams, budgets), None)
    return tables[:, : order**2].reshape(squares.shape), budgets - moves_left


def _search_columns(start: _Columns, _: None) -> tuple[Array, Array]:
    def until_one_is_right(state: _Columns) -> _Columns:
        wrong, count = _places_of_nonzero(state.errors)
        return lax.while_loop(
            lambda carry: ~carry[1] & (carry[0].moves_left > 0),
            lambda carry: _try_a_swap(carry[0], wrong, count),
            (state, jnp.asarray(False)),
        )[0]

    def unfinished(state: _Columns) -> Array:
        # The errors add up to 0, so a wrong column is never alone.
        return (state.errors != 0).any() & (state.moves_left > 0)

    end = lax.while_loop(unfinished, until_one_is_right, start)
    return end.table, end.moves_left


def _places_of_nonzero(errors: Array) -> tuple[Array, Array]:
    """An array that begins with those places, and how many there are."""

    def note(place: Array, found: tuple[Array, Array]) -> tuple[Array, Array]:
        places, count = found
        return write(places, count, place), count + (read(errors, place) != 0).astype(jnp.int32)

    return lax.fori_loop(jnp.int32(0), jnp.int32(len(errors)), note, (errors, jnp.int32(0)))


def _try_a_swap(state: _Columns, wrong: Array, count: Array) -> tuple[_Columns, Array]:
    """Score a swap between two of the `wrong` columns in one row. Say if that made one right."""
    table, errors, stream, moves_left = state
    order = len(errors)
    stream, first, second = _two_below(stream, count)
    stream, row = stream.below(order)
    column, start = read(wrong, first), row * order
    error, value = _once(errors, column), _once(table, start + column)

    # Just one value would make the column right. If this row offers it, it is the partner.
    wanted = jnp.clip(value - error, 0, order**2 - 1)
    offset = _once(table, order**2 + wanted) - start
    holder = jnp.clip(offset, 0, order - 1)
    mends = (wanted == value - error) & (holder == offset) & (_once(errors, holder) != 0)
    other = jnp.where(mends, holder, read(wrong, second))
    other_error, other_value = _once(errors, other), _once(table, start + other)

    gain = other_value - value
    step, mine, theirs = (x.astype(jnp.float32) for x in (gain, error, other_error))
    gain = jnp.where(mends | _is_tolerable(2 * step * (step + mine - theirs), order), gain, 0)
    for place, new in ((start + column, value + gain), (start + other, other_value - gain)):
        table = write(write(table, place, new), order**2 + new, place)
    error, other_error = error + gain, other_error - gain
    errors = write(write(errors, column, error), other, other_error)
    return _Columns(table, errors, stream, moves_left - 1), (error == 0) | (other_error == 0)


def _once(array: Array, index: Array) -> Array:
    """A `read` that XLA may not repeat in each of its users, after the array has changed."""
    with set_xla_metadata(xla_cpu_small_call="true", inlineable="false"):
        return jax.jit(read)(array, index)


def _mend_diagonal(
    squares: Array, streams: Stream, budgets: Array, rising: bool
) -> tuple[Array, Array]:
    diagonals = jnp.diagonal(squares[:, :, ::-1] if rising else squares, 0, 1, 2)
    errors = diagonals.sum(1, dtype=jnp.int32) - _magic_sum(squares.shape[1])
    search = functools.partial(_search_orderings, rising=rising)
    lines, moves = each_row(search, (squares, errors, streams, budgets), None)
    squares = take_in_rows(squares, lines)
    return take_in_rows(squares.mT, lines).mT if rising else squares, moves


def _search_orderings(row: tuple[Any, ...], _: None, rising: bool) -> tuple[Array, Array]:
    """An order of the rows, and if `rising` of the columns too, that mends a diagonal."""
    square, error, stream, budget = row
    order = len(square)

    def step(carry: tuple[Array, Array, Stream, Array]) -> tuple[Array, Array, Stream, Array]:
        lines, error, stream, moves = carry
        stream, a, b = _two_below(stream, order)
        gain = (_rising_gain if rising else _falling_gain)(square, lines, a, b)
        change = gain.astype(jnp.float32)
        taken = _is_tolerable(change * (change + 2 * error.astype(jnp.float32)), order)
        b = jnp.where(taken, b, a)
        lines = write(write(lines, a, _once(lines, b)), b, _once(lines, a))
        return lines, jnp.where(taken, error + gain, error), stream, moves + 1

    start = (jnp.arange(order, dtype=jnp.int32), error, stream, jnp.int32(0))
    lines, *_rest, moves = lax.while_loop(lambda c: (c[1] != 0) & (c[3] < budget), step, start)
    return lines, moves


def _falling_gain(square: Array, rows: Array, a: Array, b: Array) -> Array:
    """What the falling diagonal gains if the rows at places `a` and `b` are exchanged."""
    row_a, row_b = _once(rows, a), _once(rows, b)
    return _gains(square, [(row_a, a), (row_b, b)], [(row_b, a), (row_a, b)]).sum(dtype=jnp.int32)


def _rising_gain(square: Array, lines: Array, a: Array, b: Array) -> Array:
    """What the rising diagonal gains if the rows and the columns at `a` and `b` are exchanged."""
    last = len(square) - 1
    line_a, line_b, facing_a, facing_b = (_once(lines, at) for at in (a, b, last - a, last - b))

    def after(line: Array) -> Array:
        return jnp.where(line == line_a, line_b, jnp.where(line == line_b, line_a, line))

    old = [(line_a, facing_a), (line_b, facing_b), (facing_a, line_a), (facing_b, line_b)]
    gains = _gains(square, old, [(after(row), after(column)) for row, column in old])
    # Where `a` faces itself or `b`, the last two cells repeat the first two.
    distinct = jnp.array([True, True, after(facing_a) == facing_a, after(facing_b) == facing_b])
    return jnp.where(distinct, gains, 0).sum(dtype=jnp.int32)


def _gains(square: Array, old: list[Any], new: list[Any]) -> Array:
    """Each `new` cell less its `old` one. They are fetched at once, to stay on one thread."""
    places = [[row * len(square) + column for row, column in cells] for cells in (old, new)]
    before, after = lax.optimization_barrier(take(square.ravel(), jnp.array(places)))
    return after - before


def _two_below(stream: Stream, bound: Any) -> tuple[Stream, Array, Array]:
    """Two different whole numbers below `bound`."""
    stream, first = stream.below(bound)
    stream, second = stream.below(bound - 1)
    return stream, first, jnp.where(second < first, second, second + 1)
