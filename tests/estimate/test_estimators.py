"""What is read off a result with no second count: local slopes, Takens, and ν against length."""

from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import optimize

import corrdim_jax as cd
from corrdim_jax.estimate.takens import likeliest_exponent
from tests.truth import slope_from_sorted, sorted_distances


def measured(points, **fitting):
    return cd.fit(cd.correlation_integral(points, "euclidean"), **fitting)


@pytest.fixture(scope="module")
def points():
    points = np.random.default_rng(0).random((2005, 3))
    points[1000:1400] = points[:400]
    return points


@pytest.fixture(scope="module")
def result(points, tmp_path_factory):
    path = tmp_path_factory.mktemp("stored") / "result.json"
    measured(points).save(path)
    return cd.load(path)


@pytest.mark.parametrize("span", [2, 5])
def test_local_slopes_of_a_segment(span):
    local = measured(np.random.default_rng(0).random(2000)).local_slopes(span)
    # C = 2ε − ε².
    inner, outer = (1 - np.sqrt(1 - np.minimum(local.shares * span**k, 1)) for k in (-0.5, 0.5))
    exact, firm = np.log(span) / np.log(outer / inner), (local.shares > 0.003) & (outer < 0.9)
    assert local.slopes[firm] == pytest.approx(exact[firm], abs=0.04)
    assert local.radii[firm] == pytest.approx(np.sqrt(inner * outer)[firm], rel=0.04)
    assert np.mean((local.low < exact) & (exact < local.high)) > 0.9
    assert np.all((local.high - local.low)[firm] < 0.2)


def test_takens_own_form_is_minus_one_over_the_mean_log(points, result):
    found = result.takens(between=(0, 0.2))
    distances = sorted_distances(points, "euclidean")
    below = distances[(distances > 0) & (distances < found.radii[1])]
    assert found.dimension == pytest.approx(-1 / np.log(below / found.radii[1]).mean(), rel=0.002)
    assert found.pairs == pytest.approx(len(below), abs=2) and 0.19 < found.radii[1] <= 0.2


def test_takens_over_the_fitted_range_solves_the_truncated_likelihood(points, result):
    found = result.takens()
    (low, high), distances = found.radii, sorted_distances(points, "euclidean")
    mean = np.log(distances[(low <= distances) & (distances < high)] / high).mean()
    width = np.log(high / low)
    exact = optimize.brentq(lambda nu: 1 / nu + mean - width / np.expm1(nu * width), 0.1, 10)
    assert found.radii == pytest.approx(result.fitted_radii, rel=0.002)
    assert found.dimension == pytest.approx(exact, rel=0.002)


@pytest.mark.slow
def test_takens_interval_covers_the_dimension_of_a_circle():
    angles = np.random.default_rng(0).uniform(0, 2 * np.pi, (20, 400))
    found = [measured(np.column_stack([np.cos(x), np.sin(x)])).takens() for x in angles]
    low, high = np.transpose([x.interval for x in found])
    assert np.sum((low < 1) & (high > 1)) >= 18
    assert np.mean(high - low) < 2.2 * 2 * 1.96 * np.std([x.dimension for x in found])


@given(st.floats(0.05, 500), st.integers(3, 40), st.booleans())
def test_any_bins_of_an_exact_power_law_give_its_exponent(exponent, edges, from_zero):
    shares = np.concatenate([[0] * from_zero, np.geomspace(1e-3, 1, edges)])
    found = likeliest_exponent(7 * shares ** (1 / exponent), 1e6 * np.diff(shares))
    assert found == pytest.approx(exponent, rel=1e-5)


def test_each_prefix_gives_what_measuring_it_alone_would(points, result):
    found = result.by_length()
    assert found.points.tolist() == [-(-2005 * k // 16) for k in range(2, 17)]  # 126 are too few.
    exact = [slope_from_sorted(sorted_distances(points[:n], "euclidean")) for n in found.points]
    assert found.slopes == pytest.approx(exact, abs=0.01)
    assert (found.dimensions[-1], found.low[-1], found.high[-1]) == pytest.approx(
        (result.dimension, *result.interval)
    )
    assert np.isnan(found.low[0]) and np.all(found.low[1:] < found.slopes[1:])


def test_prefixes_follow_the_results_own_fit_and_selection():
    rows = np.random.default_rng(0).dirichlet([1, 1, 1], 4000)
    result = cd.fit(cd.measure(rows).curve, shares=(0.01, 0.5))
    found = result.by_length()
    assert found.slopes[-1] == pytest.approx(result.slope)
    assert (found.points[-1], found.rows[-1]) == ((rows.max(axis=1) < 0.5).sum(), 4000)


def test_a_result_of_the_first_release_has_them_all():
    old = cd.load(Path(__file__).parents[1] / "fixtures" / "result-1.json")
    local = old.local_slopes()
    assert old.by_length().slopes[-1] == pytest.approx(old.slope)
    assert local.slopes.min() < old.takens().dimension < local.slopes.max()


def test_bad_input(result):
    for between in [(0, 1e-6), (5, 6)]:
        with pytest.raises(cd.InputError, match="hold 0 distinct pairs"):
            result.takens(between)
    with pytest.raises(cd.InputError, match="must be"):
        result.takens(0.1)
    with pytest.raises(cd.InputError, match="several distances"):
        cd.measure(np.eye(300), eta=None).takens((0, 4))
    for span in (1, 11, np.nan, "2"):
        with pytest.raises(cd.InputError, match="span="):
            result.local_slopes(span)
