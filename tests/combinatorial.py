"""The four combinatorial problems by their definitions, in plain Python."""

import itertools

import numpy as np


def assignment_cost(flows, distances, places):
    flows, distances = np.asarray(flows).tolist(), np.asarray(distances).tolist()
    pairs = itertools.product(range(len(places)), repeat=2)
    return sum(flows[i][j] * distances[places[i]][places[j]] for i, j in pairs)


def cheapest_assignment(flows, distances):
    everyone = np.array(list(itertools.permutations(range(len(flows)))))
    return (flows * distances[everyone[:, :, None], everyone[:, None]]).sum((1, 2)).min()


def best_profit(profits, weights, capacity):
    """By dynamic programming."""
    best = np.zeros(capacity + 1, np.int64)
    for profit, weight in zip(profits, weights, strict=True):
        if weight <= capacity:
            best[weight:] = np.maximum(best[weight:], best[: len(best) - weight] + profit)
    return best[-1]


def satisfied(clauses, values):
    return sum(any(values[abs(one) - 1] == (one > 0) for one in clause) for clause in clauses)


def planted_formula(variables, count, seed=0):
    """Random clauses of three literals, which one hidden assignment satisfies."""
    random = np.random.default_rng(seed)
    hidden = random.random(variables) < 0.5
    drawn = random.integers(1, variables + 1, (2 * count, 3))
    drawn *= random.choice([-1, 1], drawn.shape)
    return [clause for clause in drawn.tolist() if satisfied([clause], hidden)][:count]


def makespan(machines, durations, turns):
    jobs, stages = np.shape(machines)
    done, job_free, machine_free = [0] * jobs, [0] * jobs, {}
    for job in (turn // stages for turn in turns):
        machine, duration = machines[job][done[job]], durations[job][done[job]]
        end = max(job_free[job], machine_free.get(machine, 0)) + duration
        job_free[job] = machine_free[machine] = end
        done[job] += 1
    return max(job_free)


def shortest_makespan(machines, durations):
    """Over every way to interleave the jobs."""
    jobs, stages = np.shape(machines)

    def interleavings(left):
        if not any(left):
            yield ()
        for job in np.flatnonzero(left):
            rest = [count - (other == job) for other, count in enumerate(left)]
            yield from ((job * stages, *tail) for tail in interleavings(rest))

    return min(makespan(machines, durations, turns) for turns in interleavings([stages] * jobs))


def random_shop(jobs, stages, seed=0):
    random = np.random.default_rng(seed)
    return random.random((jobs, stages)).argsort(1), random.integers(1, 100, (jobs, stages))
