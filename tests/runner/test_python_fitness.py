import multiprocessing
import traceback
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor

import jax
import jax.numpy as jnp
import numpy as np
import pytest

import gajax as gx
from tests.support import assert_same, outcome

SPACE = gx.Bits(9)
GA = gx.GA(10, survival=gx.survival.Generational(1))


def run(fitness, python=True, ga=GA, seeds=3, checkpoint=None, **options):
    problem = gx.Problem(SPACE, maximize=fitness, python=python, **options)
    return gx.run(problem, ga, seeds=seeds, generations=8, checkpoint=checkpoint)


class Logged:
    def __init__(self, fail_at=None):
        self.seen, self.fail_at = [], fail_at

    def __call__(self, bits):
        if len(self.seen) == self.fail_at:
            self.fail_at = None
            raise ZeroDivisionError("the simulator fell over")
        self.seen.append(bits.tobytes())
        return 2**40 + sum(1 for bit in bits if bit)


@pytest.fixture(scope="module")
def plain():
    fitness = Logged()
    return run(fitness), list(fitness.seen)


def test_it_is_the_same_search_as_with_a_traced_fitness_and_exact_beyond_float32(plain):
    traced = run(jnp.sum, python=False)
    assert_same(plain[0].population, traced.population)
    assert (plain[0].best_fitness - 2**40).tolist() == traced.best_fitness.tolist()
    assert_same(outcome(plain[0].sel(seed=1).replay()), outcome(plain[0].sel(seed=1)))


def test_no_genome_is_scored_twice_unless_the_fitness_is_noisy(plain):
    result, seen = plain
    assert len(set(seen)) == len(seen) < result.evaluations.sum()
    noisy = Logged()
    assert run(noisy, gx.Python(noisy=True)).evaluations.sum() == len(noisy.seen) == 3 * 90


def test_a_key_is_handed_on_as_a_traced_fitness_gets_it():
    def noisy(bits, key):
        return jax.random.bits(key, dtype=jnp.uint8)

    assert run(noisy, seeds=1).fitness.tolist() == run(noisy, False, seeds=1).fitness.tolist()


def test_executors_and_batches_change_nothing(plain):
    with ThreadPoolExecutor(3) as threads:
        assert_same(outcome(run(Logged(), gx.Python(executor=threads))), outcome(plain[0]))
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as processes:
        assert_same(run(np.sum, gx.Python(executor=processes)).population, plain[0].population)
    assert_same(run(lambda rows: rows.sum(1).tolist(), batch=True).population, plain[0].population)


def test_an_exception_stops_the_run_with_its_genome_and_loses_no_finished_work(plain, tmp_path):
    fitness = Logged(fail_at=25)
    with pytest.raises(gx.FitnessError, match="simulator fell over") as raised:
        run(fitness, checkpoint=tmp_path)
    assert raised.value.genome.tobytes() == plain[1][25]
    assert "in __call__" in "".join(traceback.format_exception(raised.value))
    assert raised.value.result.generations[0] >= 1
    assert raised.value.result.valid.tolist() == [True, False, False]
    assert_same(
        outcome(run(fitness, gx.Python(failures="last"), checkpoint=tmp_path)), outcome(plain[0])
    )
    assert fitness.seen == plain[1]
    with pytest.raises(ValueError, match="'version': '2'"):
        run(fitness, gx.Python(version="2"), checkpoint=tmp_path)
    with pytest.raises(ValueError, match="maximize was Logged and is now sum"):
        run(sum, checkpoint=tmp_path)


def test_failures_can_rank_last_and_are_then_listed(tmp_path):
    def fragile(bits):
        return -1 / int(not bits[0])

    result = run(fragile, gx.Python(failures="last"), checkpoint=tmp_path)
    assert not result.best_genome[:, 0].any()
    for failures in result.failures:
        assert failures[0]["generation"] == 0
        assert {(f["genome"][0], f["error"]) for f in failures} == {
            (True, "ZeroDivisionError: division by zero")
        }
    again = run(fragile, gx.Python(failures="last"), checkpoint=tmp_path)
    assert again.failures.tolist() == result.failures.tolist()


def test_data_may_be_any_object_and_parts_and_constraints_are_read():
    result = run(
        lambda bits, data: {"ones": bits.sum(), "bonus": len(data["name"])},
        data={"name": "four"},
        parts=True,
        constraints=lambda bits: [int(bits.sum()) - 6],
    )
    assert result.best_fitness.tolist() == [10] * 3
    assert result.best_parts["bonus"].tolist() == [4] * 3


def test_a_function_that_returns_nothing_is_a_mistake_and_not_a_failure():
    with pytest.raises(TypeError, match="must return one number; got None"):
        run(lambda bits: None, gx.Python(failures="last"))


def test_a_resumed_call_lists_the_failures_of_an_unbroken_one(tmp_path):
    problem = gx.Problem(
        SPACE, maximize=lambda bits: 1 / int(bits[0]), python=gx.Python(failures="last")
    )
    for generations in (2, 4, 8, 8):
        resumed = gx.run(problem, GA, generations=generations, checkpoint=tmp_path)
    assert resumed.failures == gx.run(problem, GA, generations=8).failures
    assert resumed.failures[-1]["generation"] > 4


def test_a_noisy_fitness_loses_no_finished_evaluation_either(tmp_path):
    fitness = Logged(fail_at=17)
    with pytest.raises(gx.FitnessError):
        run(fitness, gx.Python(noisy=True), checkpoint=tmp_path)
    assert run(fitness, gx.Python(noisy=True), checkpoint=tmp_path).evaluations.sum() == len(
        fitness.seen
    )


def test_a_checkpoint_refuses_other_objects_as_data_and_another_operator(tmp_path):
    def fitness(bits, data):
        return data.scale * bits.sum()

    def call(scale, fill):
        ga = GA.replace(mutation=lambda key, bits: jnp.full(9, fill))
        return run(fitness, ga=ga, seeds=1, checkpoint=tmp_path, data=Instance(scale))

    assert call(2, True).best_fitness == call(2, True).best_fitness == 18
    with pytest.raises(ValueError, match="data was Instance"):
        call(3, True)
    with pytest.raises(ValueError, match="the user's functions"):
        call(2, False)


class Instance:
    def __init__(self, scale):
        self.scale, self.itself = scale, self
