"""Every operator, size and interface against the fastest peer that has the same operator.

    python experiments/operators_benchmark.py                  # all cases
    python experiments/operators_benchmark.py selection/ tours # those whose names hold either

Speed is offspring a second, from the better of two calls after the first. Compile time is how much
longer the first call took. Memory is the peak of a process that runs that case alone, JAX and its
compiler included. A peer has a process on every core, or for a single run the better of one thread
and all; it repeats the case's run for a fixed time, and records nothing. Needs `gajax[peers]`.
"""

import argparse
import multiprocessing
import os
import resource
import sys
import time
import traceback
from concurrent.futures import ProcessPoolExecutor

import jax
from benchmark import peers
from benchmark.cases import CASES, operators_without_a_case

PEER_SECONDS = 0.4
QUICK = ["selection/Roulette/bits", "crossover/PartiallyMapped/tours"]
HEADER = (
    "| Case | Genes | Population | Runs | M offspring/s | Compile, s | Peak memory, MB "
    "| Peer | Its M offspring/s | Ratio |\n| --- |" + " ---: |" * 6 + " --- | ---: | ---: |"
)


def cpu_seconds():
    """Of this process and of the commands that it has run."""
    commands = resource.getrusage(resource.RUSAGE_CHILDREN)
    return time.process_time() + commands.ru_utime + commands.ru_stime


def peak_megabytes():
    whose = (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN)
    peak = max(resource.getrusage(who).ru_maxrss for who in whose)
    return peak / (2**20 if sys.platform == "darwin" else 2**10)


def time_gajax(name, clock):
    """Offspring a second, seconds of compilation and peak megabytes."""
    jax.config.update("jax_enable_compilation_cache", False)
    case, seconds = CASES[name], []
    call = case.interface(case)
    for _ in range(3):
        started = clock()
        call()
        seconds.append(clock() - started)
    best = min(seconds[1:])
    return case.runs * case.generations * case.brood / best, seconds[0] - best, peak_megabytes()


def time_peer_process(name, peer, worker, clock):
    """One process's offspring a second."""
    case = CASES[name]
    family = case.family(case.genes)
    if case.peer is not peers.genoxide:
        peer(case, 0, 0, family)  # Its imports are not timed.
    started, generations = clock(), 0
    while clock() - started < PEER_SECONDS:
        generations += peer(case, worker * 10**9 + generations, PEER_SECONDS, family)
    return generations * case.brood / (clock() - started)


def time_peer(case, pool, cores, clock):
    """The peer's offspring a second on all the cores that it can use."""

    def speed(peer, workers):
        jobs = [pool.submit(time_peer_process, case.name, peer, i, clock) for i in range(workers)]
        return sum(job.result() for job in jobs)

    in_processes = speed(case.peer, min(cores, case.runs))
    if case.runs < cores and case.peer is peers.genoxide:
        return max(in_processes, speed(peers.genoxide_threads, 1))
    return in_processes


def measure(case, context, peer_pool, cores, clock):
    """The ratio to the peer, and the table's row."""
    with ProcessPoolExecutor(1, context) as alone:
        ours, compiling, memory = alone.submit(time_gajax, case.name, clock).result()
    cells = [case.name, f"{case.genes:,}", f"{case.population * case.islands:,}", f"{case.runs:,}"]
    cells += [f"{ours / 1e6:.3g}", f"{max(compiling, 0):.1f}", f"{memory:.0f}"]
    if case.peer is None:
        ratio, versus = float("inf"), ["none", "", ""]
    else:
        theirs = time_peer(case, peer_pool, cores, clock)
        ratio = ours / theirs
        versus = [case.peer.__name__, f"{theirs / 1e6:.3g}", f"{ratio:.2f}"]
    return ratio, "| " + " | ".join(cells + versus) + " |"


def report(measured, cores, by_cpu_time):
    unit = "each second of CPU time" if by_cpu_time else f"{cores} cores"
    print(f"JAX {jax.__version__} on {jax.devices()[0].device_kind}; speeds are for {unit}.\n")
    print(HEADER, *(row for _, row in sorted(measured.values())), sep="\n")
    ratios = sorted(r for n, (r, _) in measured.items() if CASES[n].peer and CASES[n].runs > 1)
    if ratios:
        print(
            f"\nOf {len(ratios)} cases with a peer and a batch of runs, the median ratio is "
            f"{ratios[(len(ratios) - 1) // 2]:.2f}, and {sum(r < 1 for r in ratios)} are below 1."
        )
    if missing := operators_without_a_case():
        print(f"\nOperators with no case: {', '.join(missing)}.")


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("names", nargs="*", help="parts of the names of the cases to run")
    parser.add_argument("--list", action="store_true", help="print the names and stop")
    parser.add_argument("--quick", action="store_true", help="run two cases")
    parser.add_argument("--cpu-time", action="store_true", help="time by CPU, on a busy machine")
    options = parser.parse_args()
    for part in options.names:
        if not any(part in name for name in CASES):
            parser.error(f"no case has {part!r} in its name; see --list")
    # A whole name picks that case alone.
    wanted = QUICK if options.quick else options.names or CASES
    chosen = [n for n in CASES if any(n == w if w in CASES else w in n for w in wanted)]
    if options.list:
        print(*chosen, sep="\n")
        return

    clock = cpu_seconds if options.cpu_time else time.perf_counter
    cores = 1 if options.cpu_time else os.cpu_count()
    # Each case gets a fresh process, forked from one that has imported JAX but not started it.
    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload(["gajax", "genoxide"])
    measured = {}
    with ProcessPoolExecutor(cores, context) as peer_pool:
        for name in chosen:
            try:
                measured[name] = measure(CASES[name], context, peer_pool, cores, clock)
                print(measured[name][1], file=sys.stderr, flush=True)
            except Exception:
                traceback.print_exc()
    report(measured, cores, options.cpu_time)
    if failed := [name for name in chosen if name not in measured]:
        sys.exit(f"Failed: {', '.join(failed)}")


if __name__ == "__main__":
    main()
