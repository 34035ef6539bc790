"""The picture of a short sweep, which is kept as docs/figures/sweep.png."""

import argparse
from pathlib import Path

from matplotlib.figure import Figure

import gajax as gx

OUTPUT = Path(__file__).parent / "output"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true", help="use 5 seeds in place of 100")
    seeds = 5 if parser.parse_args().quick else 100

    ga = gx.GA(
        population_size=32,
        selection=gx.selection.Tournament(gx.Sweep([2, 3, 5, 8])),
        mutation=gx.mutation.BitFlip(rate=gx.Sweep([0.001, 0.003, 0.01, 0.03])),
    )
    sweep = gx.run(gx.problems.onemax(100), ga, seeds=seeds, generations=150, target=100)

    figure = Figure(figsize=(13, 3.6), dpi=90, layout="constrained")
    left, middle, right = figure.subplots(1, 3)
    by_rate = sweep.sel({"selection.size": 3})
    by_rate.plot_convergence(ax=left).set_title("OneMax, tournaments of 3")
    left.get_legend().remove()
    left.legend(title="mutation.rate", loc="lower right", frameon=False)
    by_rate.plot_solved(ax=middle).set_title("The same runs")
    middle.get_legend().remove()
    sweep.plot_heatmap("expected_evaluations", ax=right).set_title("The whole sweep")
    OUTPUT.mkdir(exist_ok=True)
    figure.savefig(OUTPUT / "sweep.png")
    print(f"Wrote {OUTPUT / 'sweep.png'}")


if __name__ == "__main__":
    main()
