"""Run the code of each notebook, say how long it took, and keep its figures."""

import argparse
import json
import time
from pathlib import Path

from matplotlib import pyplot

HERE = Path(__file__).parent


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true", help="run only the first notebook")
    notebooks = sorted((HERE / "notebooks").glob("*.ipynb"))
    pyplot.switch_backend("agg")
    (HERE / "output").mkdir(exist_ok=True)
    for path in notebooks[:1] if parser.parse_args().quick else notebooks:
        cells = json.loads(path.read_text("utf-8"))["cells"]
        code = [cell for cell in cells if cell["cell_type"] == "code"]
        assert not any(cell["outputs"] for cell in code), f"Clear the outputs of {path.name}"
        started = time.perf_counter()
        exec("\n".join("".join(cell["source"]) for cell in code), {})
        for number in pyplot.get_fignums():
            pyplot.figure(number).savefig(HERE / "output" / f"{path.stem}_{number}.png")
        pyplot.close("all")
        print(f"{path.name}: {time.perf_counter() - started:.1f} s")


if __name__ == "__main__":
    main()
