"""A space and the functions that score it."""

from dataclasses import dataclass
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from gajax import randomness
from gajax.kernels import materialize, row_count
from gajax.objective import order, returns
from gajax.objective.data import as_arrays
from gajax.objective.pareto import pareto_scores
from gajax.objective.population import Evaluation
from gajax.settings import Function, Settings, fields
from gajax.settings.schedules import at_generation, schedules_in
from gajax.spaces import Space, as_space
from gajax.spaces.base import Stored

_OPTIONAL_ARGUMENTS = frozenset({"data", "key", "generation"})


def _goal(value: Any, name: str) -> Any:
    """A fitness function, the names of objectives, or True for fitness told from outside."""
    names = (value,) if isinstance(value, str) else value
    if isinstance(names, list | tuple) and all(isinstance(one, str) for one in names):
        return _Names(names)
    return _Names() if value is True else fields.as_function(value, name)


@jax.tree_util.register_static
class _Names(tuple[str, ...]):
    __slots__ = ()


@jax.tree_util.register_static
@dataclass(frozen=True)
class _Told:
    """Stands for a function that is called elsewhere."""

    parameters: frozenset[str]

    def __call__(self, *arguments: Any, **optional: Any) -> Any:
        raise TypeError("This fitness is scored outside JAX, so an operator cannot call it")


class Problem(Settings):
    """What to optimise: a space of genomes, and a function to `maximize` or to `minimize`.

    The function takes one genome, and also `data`, `key` (for noise) or `generation` if it names
    such a parameter. So do `constraints` and `repair`.

    Args:
        space: What a genome is, or a dict of spaces.
        maximize: The fitness function; with `objectives`, the names of those to maximise; or
            True when fitness is only ever told to `GA.tell`.
        minimize: The same, for a cost.
        data: Arrays that describe the instance. New data of the same shapes compiles nothing.
        objectives: A function that returns a dict of several named objectives.
        constraints: A function that returns numbers that must be at most 0. Feasible genomes
            rank first, and the others by their total violation.
        penalty: Rank by fitness worsened by `penalty` times the violation instead.
        repair: A function from a genome to a mended one, applied before it is scored.
        parts: The function returns a vector or a dict of terms, whose sum is the fitness.
        batch: The function takes all genomes at once and returns a value for each.
        python: The function is plain Python, or a `gx.Python` that says how to call it.
        stored: The function takes the space's private storage. For the built-in problems.
        name: A name for reports.
        optimum: The best possible fitness, if it is known.

    >>> knapsack = gx.Problem(
    ...     gx.Bits(3), maximize=lambda chosen, data: data @ chosen, data=[4, 2, 7]
    ... )
    >>> knapsack.evaluate([1, 0, 1]).item()
    11
    """

    space: Space = fields.part(as_space)
    maximize: Any = fields.field(_goal, default=None, kw_only=True)
    minimize: Any = fields.field(_goal, default=None, kw_only=True)
    data: Any = fields.field(fields.unchecked, default=None, kw_only=True)
    objectives: Any = fields.function(None, kw_only=True)
    constraints: Any = fields.function(None, kw_only=True)
    penalty: float | None = fields.number(None, low=0, kw_only=True)
    repair: Any = fields.function(None, kw_only=True)
    parts: bool = fields.flag(kw_only=True)
    batch: bool = fields.flag(kw_only=True)
    python: Any = fields.field(fields.unchecked, "static", False, kw_only=True)
    stored: bool = fields.flag(kw_only=True)
    name: str | None = fields.note(kw_only=True)
    optimum: Any = fields.note(kw_only=True)

    def check(self) -> None:
        self._check_goals()
        if self.penalty is not None and self.constraints is None:
            raise ValueError("Problem.penalty weighs the constraints; give constraints= too")
        for function in self.functions.values():
            _check_parameters(function, self.data is not None)
        if not self.python:
            self._set(data=as_arrays(self.data, "Problem.data"))

    def _check_goals(self) -> None:
        goals = [goal for goal in (self.maximize, self.minimize) if goal is not None]
        if self.objectives is None and self.objective_names == ():
            if len(goals) != 1:
                raise TypeError("Problem needs exactly one of maximize= and minimize=")
            return
        names = self.objective_names
        if len(set(names)) != len(names) or len(names) < 2 or any(map(callable, goals)):
            raise ValueError(
                "For several objectives, give objectives= a function that returns a dict, and list "
                f"two or more of its names, each once, in minimize= and maximize=; got {goals}"
            )
        if self.parts:
            raise ValueError("Problem.parts adds terms into one objective; it cannot have several")

    @property
    def objective_names(self) -> tuple[str, ...]:
        """The names of several objectives, those to minimise first. Empty for one objective."""
        goals = (self.minimize, self.maximize)
        return tuple(name for goal in goals if isinstance(goal, _Names) for name in goal)

    @property
    def maximizes(self) -> tuple[bool, ...]:
        """For each objective, whether higher is better."""
        names = self.objective_names
        return tuple(name in (self.maximize or ()) for name in names) or (self.minimize is None,)

    @property
    def functions(self) -> dict[str, Function]:
        """The user's functions, by the field that holds each."""
        roles = ("maximize", "minimize", "objectives", "constraints", "repair")
        return {role: getattr(self, role) for role in roles if callable(getattr(self, role))}

    @property
    def fitness_function(self) -> Function:
        """The function that gives the fitness."""
        for role in ("maximize", "minimize", "objectives"):
            if callable(getattr(self, role)):
                return getattr(self, role)
        raise TypeError("This Problem has no fitness function; score genomes with ask and tell")

    @property
    def changing(self) -> bool:
        """Whether the same genome can score differently later, through noise or time."""
        scoring = [function for role, function in self.functions.items() if role != "repair"]
        named = any(function.parameters & {"key", "generation"} for function in scoring)
        return named or getattr(self.python, "noisy", False) or bool(schedules_in(self.data))

    def evaluate(self, genome: Any, *, key: Array | None = None, generation: int = 0) -> Any:
        """The raw fitness of one genome as the user sees it; a dict for several objectives."""
        fitness = self.assess(genome, key=key, generation=generation).fitness
        return dict(zip(self.objective_names, fitness, strict=True)) if fitness.ndim else fitness

    def assess(self, genome: Any, *, key: Array | None = None, generation: int = 0) -> Evaluation:
        """The fitness of one genome, with its violation and its parts."""
        if key is None and any("key" in f.parameters for f in self.functions.values()):
            raise TypeError("This fitness takes a key: pass key=jax.random.key(0)")
        batch = self.space.batch_of([genome])
        key = jax.random.key(0) if key is None else key
        if self.python:
            genomes = self.space.present(batch)
            genome = genomes if self.batch else jax.tree.map(lambda leaf: leaf[0], genomes)
            value = self.call(genome, key, generation)
            return self.read(jax.tree.map(lambda v: v[0], value) if self.batch else value, np)
        evaluation = self.score(key, self.space.encode(batch), generation)
        return jax.tree.map(lambda leaf: leaf[0], evaluation)

    def without_scoring(self) -> "Problem":
        """A copy for compiled code that is told the fitness: it holds no code or data to score."""
        told = _Told(frozenset({"key"} if self.changing else ()))
        data = self.data if "data" in getattr(self.repair, "parameters", ()) else None
        scoring = {role: told for role in self.functions if role != "repair"}
        return self.replace_unchecked(**scoring, data=as_arrays(data), python=False)

    def render(self, genome: Any) -> str:
        """One genome as text for people."""
        return str(genome)

    def call(self, genome: Any, key: Any, generation: Any) -> tuple[Any, Any]:
        """What the fitness function and the constraints return, unread."""
        optional = {"data": at_generation(self.data, generation), "key": key}
        fitness = self.fitness_function(genome, generation=generation, **optional)
        if self.constraints is None:
            return fitness, None
        return fitness, self.constraints(genome, generation=generation, **optional)

    def read(self, returned: tuple[Any, Any], xp: Any = jnp) -> Evaluation:
        """One genome's evaluation from what `call` returned for it."""
        (value, excess), source = returned, "The fitness function"
        violation = None
        if excess is not None or self.constraints is not None:
            violation = returns.as_violation(excess, "The constraints", xp)
        if self.objective_names:
            return Evaluation(
                returns.as_objectives(value, self.objective_names, source, xp), violation
            )
        if self.parts:
            fitness, parts = returns.as_parts(value, source, xp)
            return Evaluation(fitness, violation, parts)
        return Evaluation(returns.as_number(value, source, xp), violation)

    def score(self, key: Array, genomes: Stored, generation: Any) -> Evaluation:
        """Evaluate a batch of stored genomes on the device."""
        if self.python:
            raise TypeError("A fitness with python=True runs in gx.run, or through ask and tell")
        count = row_count(genomes)
        # Fenced on both sides, the fitness rounds the same way whatever else is computed.
        genomes = materialize(genomes)
        seen = genomes if self.stored else self.space.decode(genomes)
        if not self.batch:
            keys = randomness.split(key, count)
            one = lambda genome, key: self.read(self.call(genome, key, generation))  # noqa: E731
            return materialize(jax.vmap(one)(seen, keys))
        returned = self.call(seen, key, generation)
        return materialize(self.read_batch(returned, count))

    def read_batch(self, returned: tuple[Any, Any], count: int) -> Evaluation:
        """`read` for values with a row a genome."""
        for leaf in jax.tree.leaves(returned) or [None]:
            if np.shape(leaf)[:1] != (count,):
                raise ValueError(
                    f"Expected a value for each of {count} genomes; got shape {np.shape(leaf)}"
                )
        return jax.vmap(self.read)(returned)

    def repaired(self, key: Array, genomes: Stored, generation: Any) -> Stored:
        """Stored genomes after the repair function, if there is one."""
        if self.repair is None:
            return genomes
        data = at_generation(self.data, generation)
        mended = jax.vmap(
            lambda genes, key: self.repair(genes, data=data, key=key, generation=generation)
        )(self.space.genes(genomes), randomness.split(key, row_count(genomes)))
        return self.space.mend(mended, genomes)

    def merit(self, evaluation: Evaluation, objective: int = 0) -> order.Merit:
        """Keys that order genomes by one objective: NaN last, then feasible first."""
        fitness, violation = evaluation.fitness, evaluation.violation
        fitness = fitness[..., objective] if self.objective_names else fitness
        value = order.ascending(fitness, self.maximizes[objective])
        if violation is None:
            return (value,)
        return jnp.where(jnp.isnan(fitness), -jnp.inf, order.ascending(violation, False)), value

    def rank(self, evaluation: Evaluation) -> Array:
        """A population's scores: higher is better, and none is NaN."""
        fitness, violation = evaluation.fitness, evaluation.violation
        if self.penalty is not None and violation is not None:
            signs = np.where(self.maximizes, -1, 1).astype(np.float32)
            cost = jnp.where(self.penalty > 0, self.penalty * violation, 0)
            cost = cost[:, None] * signs[None] if self.objective_names else cost * signs[0]
            with jax.numpy_dtype_promotion("standard"):
                fitness, violation = fitness + cost, None
        if self.objective_names:
            columns = [order.ascending(fitness[:, i], up) for i, up in enumerate(self.maximizes)]
            return pareto_scores(jnp.stack(columns, 1), violation)
        if violation is None:
            return order.as_scores(fitness, self.maximizes[0])
        return order.ranks(self.merit(evaluation))


def _check_parameters(function: Function, has_data: bool) -> None:
    for name in function.required - _OPTIONAL_ARGUMENTS:
        raise TypeError(
            f"{function} requires the parameter {name!r}, but after the genome a Problem's "
            "function is given only data, key and generation"
        )
    if "data" in function.required and not has_data:
        raise TypeError(f"{function} takes data, but the Problem was given no data=")
