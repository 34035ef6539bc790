"""What identifies a call, so that a checkpoint or a process can refuse another."""

import hashlib
from typing import Any

import jax
import numpy as np

from gajax.loop import Job
from gajax.loop.step import step, unborn
from gajax.results.axes import Axis
from gajax.runner.batch import Batch
from gajax.runner.workload import Workload
from gajax.settings.paths import describe
from gajax.settings.tracing import Traced, array_digest, holds_user_code
from gajax.version import __version__

Fingerprint = dict[str, Any]

_CODE = "the code or the captured values of "
# A budget may grow, a name is only for people, and how Python is called changes no score.
_FREE = ("generations", "name", "optimum", "python")


def fingerprint(batches: list[Batch], axes: tuple[Axis, ...]) -> Fingerprint:
    """The settings, the seeds and digests of the users' code, by the names that messages use."""
    seeds = axes[-1].labels
    found: Fingerprint = {
        "seeds": seeds.tolist()
        if len(seeds) <= 8
        else f"{len(seeds)} seeds, {array_digest(seeds)[:8]}",
        "sweeps": [[axis.name, axis.members] for axis in axes[:-1]],
        "jax_enable_x64": bool(jax.config.jax_enable_x64),
    }
    described = [describe(template) for batch in batches for template in batch.templates]
    traced = {role for role, f in batches[0].job.problem.functions.items() if isinstance(f, Traced)}
    for name in {name: None for one in described for name in one if name not in _FREE}:
        # A traced function is known by what it computes, whatever it is called.
        values = [name in one and (name in traced or one[name]) for one in described]
        found[name] = values[0] if values.count(values[0]) == len(values) else values
    if python := batches[0].templates[0].problem.python:
        found["python"] = {
            name: getattr(python, name, None) or None for name in ("version", "noisy")
        }
    for batch in batches:
        for role, digest in _code_digests(batch).items():
            found[_CODE + role] = found.get(_CODE + role, "") + digest[:16]
    return {"versions": [__version__, jax.__version__], "settings": found}


def differences(stored: Fingerprint, current: Fingerprint) -> list[str]:
    """What differs, in words. Traces are compared only within one version of gajax and JAX."""
    old, new = stored["settings"], current["settings"]
    same_versions = stored["versions"] == current["versions"]
    return [
        name if name.startswith(_CODE) else f"{name} was {old.get(name)} and is now {new.get(name)}"
        for name in {**old, **new}
        if str(old.get(name)) != str(new.get(name))
        and (same_versions or not name.startswith(_CODE))
    ]


def scores_alike(workload: Workload) -> bool:
    """Whether a stored population still gets its stored fitness, for when traces cannot tell."""
    ledger, batch = workload.ledger, workload.ledger.batch
    begun = np.flatnonzero(ledger.generation >= 0)
    if not len(begun) or batch.job.problem.changing or batch.templates[0].problem.python:
        return True
    population = jax.tree.map(lambda leaf: leaf[begun[0]], ledger.runs.state.population)
    problem = batch.job_of(begun[0]).problem
    again = jax.jit(type(problem).score)(problem, jax.random.key(0), population.genomes, 0).fitness
    stored = population.evaluation.fitness
    if stored.dtype.kind in "iub":
        return np.array_equal(again, stored)
    scale = np.abs(stored[np.isfinite(stored)]).max(initial=0)
    return np.allclose(again, stored, rtol=1e-3, atol=1e-5 * scale, equal_nan=True)


def _code_digests(batch: Batch) -> dict[str, str]:
    job = batch.job
    code = {
        f"the function {role}=": f
        for role, f in job.problem.functions.items()
        if isinstance(f, Traced)
    }
    if holds_user_code(job) and not batch.templates[0].problem.python:
        code["the user's functions and classes"] = Traced.of(_two_steps, job, jax.random.key(0))
    varying = [values for name, (values, _) in batch.varying.items() if name.startswith(".problem")]
    return {
        role: hashlib.sha256(
            "".join([f.code.digest, *map(array_digest, [*f.constants, *varying])]).encode()
        ).hexdigest()
        for role, f in code.items()
    }


def _two_steps(job: Job, key: Any) -> Any:
    return step(job, step(job, unborn(job, key))[0])
