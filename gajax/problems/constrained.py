"""Design problems with constraints."""

from typing import Any

import jax.numpy as jnp
from jax import Array

from gajax.objective import Problem
from gajax.spaces import Integers, Reals


def pressure_vessel() -> Problem:
    """The cheapest cylindrical tank with round heads that holds 750 cubic feet (Sandgren, 1990).

    `shell` and `head` are the walls' thicknesses, in whole sixteenths of an inch. `radius` and
    `length` are in inches. The walls must bear the pressure. The least cost is 6059.714, with
    walls of 13 and 7, a radius of 42.0984 and a length of 176.6366 (Yang et al., 2013).

    >>> tank = {"shell": 13, "head": 7, "radius": 42.09, "length": 176.8}
    >>> found = gx.problems.pressure_vessel().assess(tank)
    >>> round(found.fitness.item()), found.violation.item()
    (6062, 0.0)
    """
    plate, inches = Integers(1, 99), Reals(10, 200)
    return Problem(
        {"shell": plate, "head": plate, "radius": inches, "length": inches},
        minimize=_cost,
        constraints=_shortfalls,
        name="pressure_vessel",
        optimum=6059.714335,
    )


def _in_inches(tank: dict[str, Any]) -> tuple[Array, Array, Array, Array]:
    shell, head = (tank[wall].astype(jnp.float32) / 16 for wall in ("shell", "head"))
    return shell, head, tank["radius"], tank["length"]


def _cost(tank: dict[str, Any]) -> Array:
    shell, head, radius, length = _in_inches(tank)
    material = 0.6224 * shell * radius * length + 1.7781 * head * radius**2
    return material + shell**2 * (3.1661 * length + 19.84 * radius)


def _shortfalls(tank: dict[str, Any]) -> dict[str, Array]:
    """Scaled alike, as pymoo scales them. The usual limit on the length lies beyond its bound."""
    shell, head, radius, length = _in_inches(tank)
    volume = jnp.pi * radius**2 * (length + 4 / 3 * radius)
    return {
        "shell": (0.0193 * radius - shell) / 3,
        "head": (0.00954 * radius - head) / 3,
        "volume": 1 - volume / 1_296_000,
    }
