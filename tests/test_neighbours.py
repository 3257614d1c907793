import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.distance import cdist

import corrdim_jax as cd
from corrdim_jax.neighbours import pointwise
from corrdim_jax.pairs.per_point import tile_neighbours
from tests.samples import rows_like_a_model

PLAIN = dict(eta=None, buckets=None, metric="euclidean")


def binomial_points(count, p, seed=0):
    """Each binary digit is 1 with probability p."""
    return (np.random.default_rng(seed).random((count, 50)) < p) @ 0.5 ** np.arange(1, 51)


def binomial_dimension(p, q):
    if q == 1:
        return -p * math.log2(p) - (1 - p) * math.log2(1 - p)
    return math.log2(p**q + (1 - p) ** q) / (1 - q)


@pytest.fixture(scope="module")
def binomial():
    return pointwise(binomial_points(20_000, 0.3), **PLAIN)


@pytest.mark.parametrize("q", [0, 0.5, 1, 1.5, 2, 2.5, 3, 4, 5])
def test_the_generalised_dimensions_of_a_binomial_measure(binomial, q):
    assert binomial.generalised(q) == pytest.approx(binomial_dimension(0.3, q), rel=0.03)


def test_the_default_radii_span_the_fitted_range(binomial):
    assert len(binomial.radii) == 32
    assert binomial.sums(2)[[0, -1]] == pytest.approx([1e-4, 0.1], rel=0.25)


def test_points_of_a_torus_and_of_a_circle_have_their_own_dimensions():
    angles = np.random.default_rng(0).uniform(0, 2 * np.pi, (4001, 2))
    points = np.hstack([np.cos(angles), np.sin(angles)])
    points[2000:] = points[2000:] * [5, 0, 5, 0] + 20
    points[-1] = 100
    found = pointwise(points, **PLAIN).dimensions
    assert np.nanmedian(found[:2000]) == pytest.approx(2, abs=0.15)
    assert np.nanmedian(found[2000:4000]) == pytest.approx(1, abs=0.05)
    assert np.isnan(found[-1]) and np.isnan(found).mean() < 0.01


def test_counts_by_hand():
    found = pointwise(np.arange(200.0), **PLAIN, theiler=1, radii=[2, 2.5, 3.5])
    assert found.counts[[0, 2, 100]].tolist() == [[0, 1, 2], [0, 2, 3], [0, 2, 4]]
    assert found.partners[[0, 100]].tolist() == [198, 197]


@pytest.mark.parametrize("radii", [None, np.geomspace(0.3, 3.2, 64)], ids=["default", "64"])
def test_counts_match_brute_force_with_selection_a_window_and_duplicates(radii):
    rows = rows_like_a_model(2600, 40)
    rows[1000:1300] = rows[:300]
    rows[1500:1503] = rows[1503]
    found = pointwise(rows, eta=0.6, theiler=2, radii=radii)

    positions = np.flatnonzero(rows.max(axis=1) < 0.6)
    roots = np.sqrt(rows[positions].astype(np.float64))
    distances = 4 * np.arcsin(cdist(roots, roots) / 2)
    apart = abs(positions[:, None] - positions) > 2
    assert 1024 < len(positions) < len(rows) and np.array_equal(found.positions, positions)
    assert np.array_equal(found.duplicates, (apart & (distances == 0)).sum(axis=1))
    assert np.array_equal(found.partners, (apart & (distances > 0)).sum(axis=1))
    ordered = np.sort(np.where(apart & (distances > 0), distances, np.inf))
    least, most = ([row.searchsorted(found.radii * k) for row in ordered] for k in (0.999, 1.001))
    assert np.all(least <= found.counts) and np.all(found.counts <= most)


def test_whole_orders_are_shares_of_tuples():
    # 50 clusters of 4: of a point's 199 partners, 3 are near.
    points = np.repeat(np.arange(50.0), 4) + np.tile([0, 0.01, 0.02, 0.03], 50)
    found = pointwise(points, **PLAIN, radii=[0.5])
    assert found.sums(2) == pytest.approx(3 / 199)
    assert found.sums(3) == pytest.approx(math.sqrt(3 * 2 / (199 * 198)))
    assert np.isnan(found.sums(5))  # No point has four neighbours.


def test_empty_neighbourhoods_refuse_low_orders_and_leave_whole_ones():
    points = np.random.default_rng(0).random((1500, 2))
    points[:60] = 10.0 + np.arange(60)[:, None]
    found = pointwise(points, **PLAIN)
    assert found.generalised(2) == pytest.approx(2, abs=0.1)
    for q in (-1, 0, 1):
        with pytest.raises(cd.InputError, match="0 of 32 radii"):
            found.generalised(q)


@given(st.integers(0, 2**32), st.sampled_from([32, 1024]), st.sampled_from([0.1, 0.5, 1.0]))
def test_bits_are_counted_without_a_carry(seed, side, density):
    random = np.random.default_rng(seed)
    bits, slots = random.random((4, 32)) < density, random.integers(4, size=(side, side))
    table = (bits @ 2 ** np.arange(32)).astype(np.uint32)
    for axis, found in zip((1, 0), np.asarray(tile_neighbours(slots, [table], 1)), strict=True):
        in_bins = np.column_stack([(slots == k).sum(axis) for k in range(4)])
        assert np.array_equal(found, np.column_stack([in_bins[:, 0], in_bins @ bits]))


@pytest.mark.parametrize("radii", [[], np.arange(1, 66), [2, 1], [0, 1], [1, np.inf], [[1]], "a"])
def test_bad_radii(radii):
    with pytest.raises(cd.InputError, match="1 to 64 rising"):
        pointwise(np.arange(200.0), **PLAIN, radii=radii)


@pytest.mark.parametrize("q", [np.nan, 21, "2", None])
def test_bad_orders(binomial, q):
    with pytest.raises(cd.InputError, match="out of range"):
        binomial.generalised(q)


def test_nothing_but_duplicates():
    with pytest.raises(cd.InputError, match="about 0 distinct pairs"):
        pointwise(np.ones(300), **PLAIN)
