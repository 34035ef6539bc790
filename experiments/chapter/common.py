"""What the chapter's experiments share."""

import argparse
from pathlib import Path

import matplotlib.pyplot as plt

import gajax as gx

OUTPUT = Path(__file__).parent.parent / "output"


def is_quick(description):
    """Whether the command line asks for the version of a few seconds."""
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--quick", action="store_true", help="fewer seeds and smaller sizes")
    return parser.parse_args().quick


def panels(count, width=4.2, height=3.4, **options):
    """A figure with `count` axes in a row."""
    return plt.subplots(1, count, figsize=(width * count, height), layout="constrained", **options)


def save(figure, name):
    OUTPUT.mkdir(exist_ok=True)
    path = OUTPUT / f"chapter_{name}.png"
    figure.savefig(path, dpi=80)
    print(f"Drew {path}")


def block_of(symbol, places, length):
    """The schema with `symbol` at each of `places`."""
    return gx.Schema([symbol if place in places else None for place in range(length)])


def crossovers(probability):
    """The three crossovers that have a known chance of survival, by name."""
    return {
        "one cut": gx.crossover.OnePoint(probability),
        "two cuts": gx.crossover.KPoint(2, probability=probability),
        "uniform": gx.crossover.Uniform(probability),
    }


def tournament_ga(size, crossover, mutation):
    """A generational GA with tournaments of 3 and one elite."""
    return gx.GA(size, gx.selection.Tournament(3), crossover, mutation, gx.survival.Generational(1))


def sweep_of(named):
    """A sweep over the values of a dict, labelled by its keys."""
    return gx.Sweep(named.values(), labels=named)
