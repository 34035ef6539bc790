"""Every pair of the large features meets in one of these runs."""

import numpy as np
import pytest

import gajax as gx
from tests.support import assert_same, outcome

SPACE = {
    "size": gx.Integers(1, 9),
    "inner": {"rate": gx.Reals(0.01, 1, log=True), "scale": gx.Choice([0.5, 2.0])},
    "order": gx.Permutation(4),
    "mask": gx.Bits(5),
}


def cost(genome):
    inner = genome["inner"]
    return inner["rate"] * inner["scale"] + genome["order"][0] - genome["size"]


def both(genome):
    return {"cost": cost(genome), "bits": genome["mask"].sum() - genome["size"]}


GOALS = {
    "one objective": {"minimize": cost},
    "two objectives": {"objectives": both, "minimize": ["cost"], "maximize": ["bits"]},
}


@pytest.mark.parametrize(
    ("goal", "python"),
    [("one objective", True), ("two objectives", True), ("two objectives", False)],
)
def test_swept_constrained_islands_on_a_mixed_space_resume_save_and_replay(goal, python, tmp_path):
    problem = gx.Problem(
        SPACE, constraints=lambda genome: genome["size"] - 6, python=python, **GOALS[goal]
    )
    rate = gx.Sweep([0.1, 0.4])
    ga = gx.GA(8, mutation={"mask": gx.mutation.BitFlip(rate)})
    islands = gx.Islands(ga, count=2, interval=2)

    def run(generations, **options):
        return gx.run(problem, islands, seeds=2, generations=generations, **options)

    run(3, checkpoint=tmp_path / "checkpoint")
    runs = run(12, checkpoint=tmp_path / "checkpoint")
    assert_same(outcome(runs), outcome(run(12)))
    assert runs.feasible.all()

    runs.save(tmp_path / "runs.npz")
    labels = {"mutation.mask.rate": 0.4, "seed": 1}
    cell = runs.sel(labels)
    again = gx.load(tmp_path / "runs.npz").sel(labels).replay(problem, islands)
    assert_same(outcome(again), outcome(cell))
    assert len(runs.summary()) == 2
    assert runs.to_xarray().sizes["seed"] == 2
    if goal == "one objective":
        assert cell.best_genome["size"] == 6
        np.testing.assert_allclose(problem.evaluate(cell.best_genome), cell.best_fitness)
    else:
        assert len(cell.front()) > 1
