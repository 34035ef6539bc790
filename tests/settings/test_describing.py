import threading

import jax
import numpy as np
import pandas as pd
import pytest

import gajax as gx
from gajax.loop import Job
from gajax.settings.describing import describe


def described(data):
    return describe(Job(gx.Problem(gx.Bits(2), maximize=sum, data=data, python=True)))


def table(middle):
    return pd.DataFrame({"x": [0] * 50 + [middle] + [0] * 50, "name": "a"})


@pytest.mark.parametrize(
    "make",
    [table, jax.random.key, lambda n: {"a", "b", str(n)}, lambda n: [0] * 5000 + [n], np.float16],
)
def test_data_is_described_by_all_that_it_holds_and_briefly(make):
    assert described(make(1)) == described(make(1)) != described(make(2))
    assert len(str(described(make(1))["data"])) < 60


def test_what_cannot_be_looked_into_is_described_by_its_type():
    assert described(threading.Lock()) == described(threading.Lock())
