"""The order of members under several objectives."""

from jax import Array


def pareto_scores(values: Array, violation: Array | None) -> Array:
    """Scores by front and then by crowding, for `values[n, objectives]`, higher being better."""
    raise NotImplementedError
