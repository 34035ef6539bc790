"""Local search for magic squares: the rows, the columns, then one diagonal and the other."""

import functools
import math
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
from jax import Array, lax

from gajax import randomness
from gajax.kernels import choose, put_in_rows, take_in_rows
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
        stages = (_mend_rows, _mend_columns, _mend_falling_diagonal, _mend_rising_diagonal)
        for done, (stage, key) in enumerate(zip(stages, keys, strict=True)):
            share = (budget - moves) // (len(stages) - done)
            squares, spent = stage(squares, Stream.rows(key, count), share)
            moves += spent

        searched = squares.reshape(count, cells).astype(genomes.dtype)
        before, after = (problem.score(scoring, g, generation).fitness for g in (genomes, searched))
        return choose(after <= before, searched, genomes), moves


class _Columns(NamedTuple):
    """One square while its columns are mended."""

    cells: Array
    places: Array
    """For each value, its place in `cells`."""
    errors: Array
    stream: Stream
    moves_left: Array


def _magic_sum(order: int) -> int:
    """The sum of a line, for the stored values, which count from 0."""
    return order * (order**2 - 1) // 2


def _is_tolerable(rise: Array, order: int) -> Array:
    """Whether a rise in cost is small beside what one random swap does to a right line."""
    return rise <= order**4 / THRESH


def _mend_rows(squares: Array, streams: Stream, budgets: Array) -> tuple[Array, Array]:
    turned, moves = _mend_columns(squares.mT, streams, budgets)
    return turned.mT, moves


def _mend_columns(squares: Array, streams: Stream, budgets: Array) -> tuple[Array, Array]:
    count, order, _ = squares.shape
    cells = squares.reshape(count, -1)
    here = lax.broadcasted_iota(jnp.int32, cells.shape, 1)
    errors = squares.sum(1, dtype=jnp.int32) - _magic_sum(order)
    start = _Columns(cells, put_in_rows(here, cells, here), errors, streams, budgets)
    cells, moves_left = each_row(_search_columns, start, None)
    return cells.reshape(squares.shape), budgets - moves_left


def _search_columns(start: _Columns, _: None) -> tuple[Array, Array]:
    def until_one_is_right(state: _Columns) -> _Columns:
        wrong, count = _places_of_nonzero(state.errors)
        return lax.while_loop(
            lambda carry: ~carry[1] & (carry[0].moves_left > 0),
            lambda carry: _try_a_swap(carry[0], wrong, count),
            (state, count < 2),
        )[0]

    def unfinished(state: _Columns) -> Array:
        return (_places_of_nonzero(state.errors)[1] > 1) & (state.moves_left > 0)

    end = lax.while_loop(unfinished, until_one_is_right, start)
    return end.cells, end.moves_left


def _places_of_nonzero(errors: Array) -> tuple[Array, Array]:
    """An array that begins with those places, and how many there are."""

    def note(place: Array, found: tuple[Array, Array]) -> tuple[Array, Array]:
        places, count = found
        return write(places, count, place), count + (read(errors, place) != 0).astype(jnp.int32)

    return lax.fori_loop(jnp.int32(0), jnp.int32(len(errors)), note, (errors, jnp.int32(0)))


def _try_a_swap(state: _Columns, wrong: Array, count: Array) -> tuple[_Columns, Array]:
    """Score a swap between two of the `wrong` columns in one row. Say if that made one right."""
    cells, places, errors, stream, moves_left = state
    order = len(errors)
    stream, first, second = _two_below(stream, count)
    stream, row = stream.below(order)
    column, start = read(wrong, first), row * order
    error, value = read(errors, column), read(cells, start + column)

    # Just one value would make the column right. If this row offers it, it is the partner.
    wanted = jnp.clip(value - error, 0, order**2 - 1)
    holder = jnp.clip(read(places, wanted) - start, 0, order - 1)
    mends = (read(cells, start + holder) == value - error) & (read(errors, holder) != 0)
    other = jnp.where(mends, holder, read(wrong, second))
    other_error, other_value = read(errors, other), read(cells, start + other)

    gain = other_value - value
    step, mine, theirs = (x.astype(jnp.float32) for x in (gain, error, other_error))
    gain = jnp.where(mends | _is_tolerable(2 * step * (step + mine - theirs), order), gain, 0)
    value, other_value = value + gain, other_value - gain
    error, other_error = error + gain, other_error - gain
    return _Columns(
        write(write(cells, start + column, value), start + other, other_value),
        write(write(places, value, start + column), other_value, start + other),
        write(write(errors, column, error), other, other_error),
        stream,
        moves_left - 1,
    ), (error == 0) | (other_error == 0)


def _mend_falling_diagonal(squares: Array, streams: Stream, budgets: Array) -> tuple[Array, Array]:
    search = functools.partial(_search_orderings, rising=False)
    rows, moves = each_row(search, (squares, streams, budgets), None)
    return take_in_rows(squares, rows), moves


def _mend_rising_diagonal(squares: Array, streams: Stream, budgets: Array) -> tuple[Array, Array]:
    search = functools.partial(_search_orderings, rising=True)
    lines, moves = each_row(search, (squares, streams, budgets), None)
    return jax.vmap(lambda square, at: square[at][:, at])(squares, lines), moves


def _search_orderings(
    row: tuple[Array, Stream, Array], _: None, rising: bool
) -> tuple[Array, Array]:
    """An order of the rows, and if `rising` of the columns too, that mends a diagonal."""
    square, stream, budget = row
    order, cells = len(square), square.ravel()

    def cell(line_at: Any, place: Array) -> Array:
        column = line_at(order - 1 - place) if rising else place
        return read(cells, line_at(place) * order + column)

    def step(carry: tuple[Array, Array, Stream, Array]) -> tuple[Array, Array, Stream, Array]:
        lines, error, stream, moves = carry
        stream, a, b = _two_below(stream, order)
        before = functools.partial(read, lines)

        def after(place: Array) -> Array:
            return before(jnp.where(place == a, b, jnp.where(place == b, a, place)))

        gain = sum(cell(after, place) - cell(before, place) for place in (a, b))
        for place in (order - 1 - a, order - 1 - b) if rising else ():
            gain += jnp.where((place == a) | (place == b), 0, cell(after, place) - cell(before, place))
        change = jnp.asarray(gain, jnp.float32)
        taken = _is_tolerable(change * (change + 2 * error.astype(jnp.float32)), order)
        b = jnp.where(taken, b, a)
        lines = write(write(lines, a, before(b)), b, before(a))
        return lines, jnp.where(taken, error + gain, error), stream, moves + 1

    total = lax.fori_loop(
        jnp.int32(0), jnp.int32(order), lambda place, total: total + cell(lambda x: x, place), jnp.int32(0)
    )
    start = (jnp.arange(order, dtype=jnp.int32), total - _magic_sum(order), stream, jnp.int32(0))
    lines, *_rest, moves = lax.while_loop(lambda c: (c[1] != 0) & (c[3] < budget), step, start)
    return lines, moves


def _two_below(stream: Stream, bound: Any) -> tuple[Stream, Array, Array]:
    """Two different whole numbers below `bound`."""
    stream, first = stream.below(bound)
    stream, second = stream.below(bound - 1)
    return stream, first, jnp.where(second < first, second, second + 1)
THRESH=16
