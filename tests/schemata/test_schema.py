"""The algebra of schemata. The examples are those of Berry's chapter."""

import itertools
import math

import jax
import numpy as np
import pytest

import gajax as gx
from gajax import Schema
from gajax.schemata import all_schemata, genome_count, schema_count, schemata_of

START, FITNESS = ["10110", "00011", "00010", "11001"], [198, 84, 58, 150]


def texts(schemata):
    return sorted(map(str, schemata))


def written(genomes):
    return ["".join(map(str, row)) for row in genomes.astype(int)]


@pytest.mark.parametrize("pattern", ["1 0 * *", "10##", " 1\t0*#\n", [1, 0, None, "*"]])
def test_ways_to_write_one_schema(pattern):
    assert {Schema(pattern), Schema("10**")} == {Schema("10**")}
    assert str(Schema(pattern)) == "10**"


def test_a_schema_matches_its_four_genomes_and_no_other():
    assert written(Schema("1 0 * *").genomes()) == ["1000", "1001", "1010", "1011"]
    everything = [f"{number:04b}" for number in range(16)]
    assert np.flatnonzero(Schema("10**").matches(everything)).tolist() == [8, 9, 10, 11]
    assert Schema("10**").matches("1 0 1 1")


@pytest.mark.parametrize(
    ("pattern", "order", "defining_length"),
    [("1*10111", 6, 6), ("*** 1010**1", 5, 6), ("0**************", 1, 0), ("***", 0, 0)],
)
def test_order_and_defining_length(pattern, order, defining_length):
    assert (Schema(pattern).order, Schema(pattern).defining_length) == (order, defining_length)


def test_the_schemata_that_survive_with_a_genome():
    listed = ["0**", "*0*", "**0", "*00", "0*0", "00*", "***"]
    assert texts(schemata_of("000")) == sorted([*listed, "000"])
    assert written(Schema("0**").genomes()) == ["000", "001", "010", "011"]


def test_a_schema_is_as_fit_as_the_mean_of_its_matches():
    assert [31 * int(p, 2) - int(p, 2) ** 2 for p in START] == FITNESS
    for pattern, count, mean in [("10***", 1, 198), ("00***", 2, 71), ("1***1", 1, 150)]:
        assert Schema(pattern).matches(START).sum() == count
        assert Schema(pattern).mean_fitness(START, FITNESS) == mean
    assert math.isnan(Schema("01***").mean_fitness(START, FITNESS))
    assert Schema("00***").mean_fitness(START, [1, np.nan, 3, 4]) == 3


def test_the_cube_has_six_faces_twelve_edges_and_eight_corners():
    for order, shape, count in [(0, "cube", 1), (1, "face", 6), (2, "edge", 12), (3, "corner", 8)]:
        assert [one.shape for one in all_schemata(3, order=order)] == [shape] * count
    assert Schema("***").sides() == all_schemata(3, order=1)
    assert texts(Schema("1**").sides()) == sorted(["10*", "11*", "1*0", "1*1"])
    assert texts(Schema("**0").sides()) == sorted(["0*0", "1*0", "*00", "*10"])
    assert Schema("1**") & "**0" == Schema("1*0")
    assert written(Schema("*11").genomes()) == ["011", "111"]
    assert written(Schema("01*").genomes()) == ["010", "011"]
    assert Schema("1*****").shape == "5-cube"


def test_containment_and_intersection_are_those_of_the_sets_of_genomes():
    sets = {schema: set(written(schema.genomes())) for schema in all_schemata(2, alphabet=3)}
    for a, b in itertools.product(sets, repeat=2):
        assert a.contains(b) == (sets[b] <= sets[a])
        assert sets.get(a & b, set()) == sets[a] & sets[b]


def test_larger_alphabets():
    assert written(Schema("*00").genomes()) == ["000", "100"]
    assert written(Schema("*00", alphabet=4).genomes()) == ["000", "100", "200", "300"]
    assert (genome_count(70), schema_count(70)) == (2**70, 3**70)
    assert (genome_count(70, 4), schema_count(70, 4)) == (4**70, 5**70)
    assert schema_count(6) / genome_count(6) == 1.5**6
    assert schema_count(6, 4) / genome_count(6, 4) == 1.25**6
    assert len(schemata_of("012312", alphabet=4)) == len(schemata_of("010110")) == 2**6


def test_symbols_beyond_digits_are_separated_by_spaces():
    schema = Schema("12 * -3", alphabet=range(-5, 20))
    assert schema.fixed == {0: 12, 2: -3}
    assert schema.matches([[12, 7, -3], [12, 7, 3]]).tolist() == [True, False]
    assert repr(schema) == "Schema('12 * -3', alphabet=range(-5, 20))"


@pytest.mark.parametrize("order", [None, 0, 1, 3, 6])
@pytest.mark.parametrize("longest", [None, 0, 2, 9])
def test_families_agree_with_a_filter_over_every_pattern(order, longest):
    wanted = [
        schema
        for schema in map(Schema, itertools.product("01*", repeat=5))
        if order in (None, schema.order) and (longest is None or schema.defining_length <= longest)
    ]
    limits = {"order": order, "max_defining_length": longest}
    assert texts(all_schemata(5, **limits)) == texts(wanted)
    assert schema_count(5, **limits) == len(wanted)
    assert texts(schemata_of("10110", **limits)) == texts(s for s in wanted if s.matches("10110"))


def test_matching_works_under_jit_with_any_leading_axes():
    genomes = np.random.default_rng(0).random((2, 5, 3)) < 0.5
    with jax.numpy_dtype_promotion("strict"), jax.numpy_rank_promotion("raise"):
        matches = jax.jit(Schema("1*0").matches)(genomes)
    np.testing.assert_array_equal(matches, genomes[..., 0] & ~genomes[..., 2])
    np.testing.assert_array_equal(Schema("***").matches(genomes), np.ones((2, 5), bool))


@pytest.mark.parametrize(
    ("attempt", "message"),
    [
        (lambda: Schema("1x*"), "Position 1 holds 'x'"),
        (lambda: Schema("12*"), "symbols are 0 to 1"),
        (lambda: Schema([0.5]), "Position 0 holds 0.5"),
        (lambda: Schema(" "), "at least one position"),
        (lambda: Schema(10), "A schema is text"),
        (lambda: Schema("1*", alphabet=0), "alphabet must be"),
        (lambda: Schema("1*", alphabet=range(0, 9, 2)), "consecutive"),
        (lambda: Schema("1*").matches([1, 0, 1]), "2 genes on the last axis"),
        (lambda: Schema("1*").matches(["1*"]), "no wildcards"),
        (lambda: Schema("1*").mean_fitness(["10"], [1, 2]), "each of 1 genomes"),
        (lambda: Schema("1*") & "1**", "same length"),
        (lambda: Schema("*" * 20_000).genomes(), "at least 2.20000"),
        (lambda: schemata_of([0, 2]), "Position 1 holds 2"),
        (lambda: schemata_of("0" * 64), "can be listed"),
        (lambda: gx.schemata.all_schemata(3, order=-1), "order must be"),
    ],
)
def test_bad_input_is_refused(attempt, message):
    with pytest.raises((ValueError, TypeError), match=message):
        attempt()
