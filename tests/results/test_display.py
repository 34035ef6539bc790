import numpy as np
import pytest

from tests.results.made import half_begun, made


def test_text_is_short_and_tells_the_outcome():
    result = made(np.array([[1, 2], [3, 4]]) + 2**30, {"rate": [0.1, 0.2]}, maximize=False)
    assert repr(result).splitlines() == [
        "Result of 4 runs on made (rate: 2, seed: 2)",
        "  lowest fitness  1073741825 (median of runs 1073741826.5, worst 1073741828)",
        "  generations     2",
        "  evaluations     120",
        "  stopped by      generations (4)",
    ]
    assert "rate=0.2, seed=1" in repr(result.sel(rate=0.2, seed=1))
    assert "1073741827.5" in result._repr_html_()


@pytest.mark.parametrize(
    ("result", "words"),
    [
        (made([np.nan]).sel(seed=0), "No valid result in this run: every fitness was NaN"),
        (made([1, 2], best_violation=[0, 1]), "Nothing feasible was found in 1 of 2 runs"),
        (half_begun(), "No valid result in 1 of 2 runs: never begun"),
    ],
)
def test_both_reprs_tell_of_doubtful_runs(result, words):
    assert words in repr(result)
    assert words in result._repr_html_()


def test_html_is_escaped_and_bounded():
    labels = [f"<img src={at}>" for at in range(30)]
    result = made(np.ones((30, 1)), {"<i>": labels}, name="<script>\x1b", stop_reason="<b>")
    for page in (result._repr_html_(), result.sel({"<i>": labels[0]})._repr_html_()):
        assert not any(tag in page for tag in ("<img", "<i>", "<script", "<b>"))
        assert "&lt;img src=0&gt;" in page
    assert "10 more rows" in result._repr_html_()
    assert "\x1b" not in repr(result)


def test_real_results(sweep, mixed, several):
    assert "30 runs on onemax (population_size: 2, mutation.rate: 3, seed: 5)" in repr(sweep)
    assert "success_rate" in sweep._repr_html_()
    assert "Nothing feasible was found in 4 of 8 runs" in mixed._repr_html_()
    assert "lowest cost" in repr(several)
    assert "highest gain" in repr(several)
