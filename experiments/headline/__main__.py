"""Time the headline workloads beside the peers, in one run: `python experiments/headline`.

Needs the `peers` extra. Name workloads to run only those.
"""

import importlib.util
import sys
import time

import numpy as np
import workloads as w

ROUNDS = 5


def contenders(name):
    """Each contender's call and its number of runs. Slow ones make fewer."""
    import jax
    import with_gajax
    import with_jax

    on_cpu = jax.default_backend() == "cpu"
    many, few = (256, 16) if on_cpu else (1024, 1024)
    makers = {"gajax": (with_gajax.contender, many), "plain JAX": (with_jax.plain, few)}
    if name == "reals" and importlib.util.find_spec("evosax"):
        makers["evosax"] = with_jax.evosax, few
    if on_cpu and importlib.util.find_spec("genoxide"):
        import with_genoxide

        makers["genoxide"] = with_genoxide.contender, many // 2
    return {who: (make(name, runs), runs) for who, (make, runs) in makers.items()}


def timed(call):
    started = time.perf_counter()
    found = call()
    return time.perf_counter() - started, found


def compare(name):
    entries = contenders(name)
    first = {who: timed(call) for who, (call, _) in entries.items()}
    # The contenders take turns, so that a drift in the machine's speed touches them all.
    rounds = [{who: timed(call)[0] for who, (call, _) in entries.items()} for _ in range(ROUNDS)]
    seconds = {who: np.median([one[who] for one in rounds]) for who in entries}
    speeds = {
        who: runs * w.POPULATION * w.GENERATIONS / seconds[who] / 1e6
        for who, (_, runs) in entries.items()
    }
    fastest_peer = max(speed for who, speed in speeds.items() if who != "gajax")
    for who, (first_seconds, found) in first.items():
        last, ever = ("" if best is None else f"{np.mean(best):.1f}" for best in found)
        print(
            f"| {name} | {who} | {speeds[who]:.2f} | {speeds[who] / fastest_peer:.2f} "
            f"| {max(first_seconds - seconds[who], 0):.1f} | {last} | {ever} |",
            flush=True,
        )


if __name__ == "__main__":
    print("| Workload | Library | M offspring/s | Ratio | Start-up, s | Last best | Best ever |")
    print("| --- | --- | ---: | ---: | ---: | ---: | ---: |")
    for workload in sys.argv[1:] or w.NAMES:
        compare(workload)
