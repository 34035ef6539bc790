"""Test problems on strings of bits."""

from gajax.kernels import count_bits
from gajax.objective import Problem
from gajax.spaces import Bits

__all__ = ["onemax"]


def onemax(n: int) -> Problem:
    """Maximise the number of ones among `n` bits. The optimum is `n`.

    >>> gx.problems.onemax(4).evaluate([1, 0, 1, 1]).item()
    3
    """
    return Problem(Bits(n), maximize=count_bits, stored=True, name="onemax", optimum=n)
