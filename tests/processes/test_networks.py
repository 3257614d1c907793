import itertools
import math
from fractions import Fraction

import jax
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import corrdim_jax as cd
from corrdim_jax import processes

STEPS = 120


def by_the_definition(degrees, fraction):
    lowest = np.argsort(degrees, kind="stable")[: math.ceil(fraction * len(degrees))]
    row = np.zeros(STEPS)
    row[lowest] = degrees[lowest] / degrees[lowest].sum()
    return row


def assert_is_a_possible_history(rows, fraction):
    """Some sequence of links, each to a node that was allowed, must give exactly these rows."""
    histories = [np.array([1])]
    assert list(rows[0]) == [1] + [0] * (STEPS - 1)
    for before, row in itertools.pairwise(rows):
        grown = {
            (*(degrees + (np.arange(len(degrees)) == target)), 1)
            for degrees in histories
            for target in np.flatnonzero(before)
        }
        histories = [np.array(degrees) for degrees in grown]
        histories = [d for d in histories if abs(by_the_definition(d, fraction) - row).max() < 1e-6]
        assert histories


@pytest.mark.parametrize("percent", [7, 60, 100])
@settings(max_examples=2)
@given(seed=st.integers(0, 2**31 - 1))
def test_fapa_follows_its_definition(percent, seed):
    rows = processes.fapa(jax.random.key(seed), STEPS, percent / 100)
    assert_is_a_possible_history(np.asarray(rows), Fraction(percent, 100))


def test_barabasi_albert_follows_its_definition():
    rows = processes.barabasi_albert(jax.random.key(0), STEPS)
    assert_is_a_possible_history(np.asarray(rows), 1)


GROWTHS = [processes.barabasi_albert, lambda *first, **rest: processes.fapa(*first, 1, **rest)]


@pytest.mark.parametrize("grow", GROWTHS, ids=["barabasi-albert", "fapa"])
def test_preferential_attachment_gives_the_known_law_of_degrees(grow):
    last = np.array([grow(jax.random.key(seed), STEPS)[-1] for seed in range(200)])
    degrees = np.rint(last * (2 * STEPS - 1))
    for k in (1, 2, 3):
        assert np.mean(degrees == k) == pytest.approx(4 / (k * (k + 1) * (k + 2)), abs=0.012)


@pytest.mark.slow
@pytest.mark.parametrize("grow", GROWTHS, ids=["barabasi-albert", "fapa"])
def test_streamed_buckets_are_those_of_whole_rows(grow):
    key = jax.random.key(1)
    whole = np.asarray(grow(key, STEPS))
    np.testing.assert_allclose(grow(key, STEPS, buckets=7), cd.to_buckets(whole, 7), atol=1e-6)
