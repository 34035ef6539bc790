"""The workloads in evosax, and in plain JAX with a draw for every gene."""

import jax
import jax.numpy as jnp
import workloads as w
from jax import random

PAIRS = w.POPULATION // 2


def batch_of(run, runs):
    compiled, keys = jax.jit(jax.vmap(run)), random.split(random.key(0), runs)
    return lambda: jax.block_until_ready(compiled(keys))


def evosax(name, runs):
    """Its SimpleGA has operators of its own; the sizes and the fitness are the workload's."""
    import optax
    from evosax.algorithms import SimpleGA

    ga = SimpleGA(w.POPULATION, jnp.zeros(w.REALS), std_schedule=optax.constant_schedule(0.05))
    params = ga.default_params.replace(crossover_rate=0.5)

    def generation(state, key):
        asking, telling = random.split(key)
        genomes, state = ga.ask(asking, state, params)
        return ga.tell(telling, genomes, w.rastrigin(genomes, jnp), state, params)[0], None

    def run(key):
        sampling, starting, running = random.split(key, 3)
        genomes = sample("reals", sampling)
        state = ga.init(starting, genomes, w.rastrigin(genomes, jnp), params)
        state, _ = jax.lax.scan(generation, state, random.split(running, w.GENERATIONS))
        return None, state.best_fitness

    return batch_of(run, runs)


def sample(name, key):
    if name == "reals":
        return random.uniform(key, (w.POPULATION, w.REALS), minval=-w.BOUND, maxval=w.BOUND)
    if name == "tours":
        in_order = jnp.tile(jnp.arange(w.CITIES), (w.POPULATION, 1))
        return random.permutation(key, in_order, axis=1, independent=True)
    return random.bernoulli(key, 0.5, (w.POPULATION, w.BITS))


def cost(name, genomes):
    if name.startswith("bits"):
        return -genomes.sum(1)
    return (w.rastrigin if name == "reals" else w.tour_length)(genomes, jnp)


def for_both_children(draws):
    return jnp.concatenate([draws, draws])


def cross(name, key, genomes, mates):
    if name == "tours":
        cuts = jnp.sort(random.randint(key, (PAIRS, 2), 0, w.CITIES + 1))
        return jax.vmap(order_crossover)(genomes, mates, for_both_children(cuts))
    if name == "reals":
        exchanged = random.bernoulli(key, 0.5, (PAIRS, w.REALS))
    else:
        exchanged = jnp.arange(w.BITS) >= random.randint(key, (PAIRS, 1), 1, w.BITS)
    return jnp.where(for_both_children(exchanged), mates, genomes)


def order_crossover(tour, mate, cuts):
    places = jnp.arange(w.CITIES)
    kept = (cuts[0] <= places) & (places < cuts[1])
    offered = jnp.roll(mate, -cuts[1])
    taken = jnp.zeros(w.CITIES, bool).at[tour].set(kept)[offered]
    return jnp.where(kept, tour, jnp.roll(offered[jnp.argsort(taken)], cuts[1]))


def mutate(name, key, genomes):
    whether, how = random.split(key)
    if name == "tours":
        start, stop = jnp.sort(random.randint(how, (2, w.POPULATION, 1), 0, w.CITIES + 1), 0)
        places = jnp.arange(w.CITIES)
        inverted = random.bernoulli(whether, w.INVERSION, start.shape)
        inside = inverted & (start <= places) & (places < stop)
        return jnp.take_along_axis(genomes, jnp.where(inside, start + stop - 1 - places, places), 1)
    hit = random.bernoulli(whether, 1 / genomes.shape[1], genomes.shape)
    if name == "reals":
        noise = w.SIGMA * random.normal(how, genomes.shape)
        return jnp.clip(genomes + hit * noise, -w.BOUND, w.BOUND)
    return genomes ^ hit


def plain(name, runs):
    def generation(genomes, key):
        selecting, pairing, crossing, mutating = random.split(key, 4)
        costs = cost(name, genomes)
        entrants = random.randint(selecting, (w.POPULATION, w.TOURNAMENT), 0, w.POPULATION)
        parents = genomes[entrants[jnp.arange(w.POPULATION), costs[entrants].argmin(1)]]
        crossed = for_both_children(random.bernoulli(pairing, w.CROSSOVER, (PAIRS, 1)))
        children = cross(name, crossing, parents, jnp.roll(parents, PAIRS, 0))
        return mutate(name, mutating, jnp.where(crossed, children, parents)), costs.min()

    def run(key):
        sampling, running = random.split(key)
        keys = random.split(running, w.GENERATIONS)
        genomes, lowest = jax.lax.scan(generation, sample(name, sampling), keys)
        last = cost(name, genomes).min()
        return jnp.abs(last), jnp.abs(jnp.minimum(last, lowest.min()))

    return batch_of(run, runs)
