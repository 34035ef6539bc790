"""What the article's experiments share."""

import argparse
import sys
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np

import gajax as gx

OUTPUT = Path(__file__).resolve().parents[1] / "output"

_parser = argparse.ArgumentParser(description=sys.modules["__main__"].__doc__)
_parser.add_argument("--quick", action="store_true", help="a smaller version, in seconds")
QUICK = _parser.parse_args().quick


def seed_count(full):
    """How many seeds to run."""
    return min(full, 4) if QUICK else full


def axes_in_a_row(*titles):
    """A new figure's axes, one for each title."""
    _, axes = plt.subplots(1, len(titles), figsize=(4.3 * len(titles), 3.4), layout="constrained")
    for axis, title in zip(np.atleast_1d(axes), titles, strict=True):
        axis.set_title(title, fontsize=10)
    return axes


def output_path(name):
    """Where a script's file goes."""
    OUTPUT.mkdir(exist_ok=True)
    return OUTPUT / f"article_{name}"


def save_figure(name):
    """Write the newest figure."""
    plt.savefig(path := output_path(f"{name}.png"), dpi=80)
    print("Drew", path)


def many_peaks(gray=False):
    """Rastrigin's function of 5 numbers on 10 bits each, upside down, with a top of 1,000."""
    rastrigin = gx.problems.rastrigin(5)
    space = gx.BinaryCoded(-5.12, 5.11, bits=10, shape=5, gray=gray)
    return gx.Problem(space, maximize=lambda x: 1000 - rastrigin.evaluate(x))


def on_the_highest_peak(runs):
    """Which runs of `many_peaks` got above its second highest peak, at 999.005."""
    return runs.best_fitness > 999.01


def solved(runs):
    """How many of the runs reached their target, and their median generation, as text."""
    generations = runs.generations[runs.reached_target]
    median = f", median generation {np.median(generations):.0f}" if len(generations) else ""
    return f"{len(generations)} of {runs.reached_target.size} solved{median}"


def plot_share_solved(axis, runs, generations, label):
    """The share of the runs that had reached their target, by generation."""
    steps = np.arange(generations + 1)
    done = runs.reached_target[:, None] & (runs.generations[:, None] <= steps)
    axis.plot(steps, done.mean(0), label=label)
    axis.set(xlabel="generation", ylabel="share solved", ylim=(0, 1.02))
    axis.legend(fontsize=8)
