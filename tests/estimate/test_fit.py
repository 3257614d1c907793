import math

import numpy as np
import pytest
from scipy import stats

import corrdim_jax as cd
from tests.samples import cantor_set, rows_like_a_model
from tests.truth import slope_from_sorted, sorted_distances


def curve_of(points, **options):
    return cd.correlation_integral(points, "euclidean", **options)


def uniform(count, columns, seed=0):
    return np.random.default_rng(seed).random((count, columns))


@pytest.fixture(scope="module")
def square():
    return curve_of(uniform(3000, 2))


def test_the_cantor_set():
    result = cd.fit(curve_of(cantor_set(10_000)))
    assert result.dimension == pytest.approx(math.log(2) / math.log(3), abs=0.01)
    assert (result.reason, result.notes, result.points) == (None, [], 10_000)


@pytest.mark.parametrize(("scale", "shift"), [(1, 1e6), (1e-5, 0), (1e150, 0)])
def test_shift_and_scale_change_nothing(square, scale, shift):
    moved = cd.fit(curve_of(uniform(3000, 2) * scale + shift))
    assert moved.dimension == pytest.approx(cd.fit(square).dimension, abs=1e-3)


def test_both_slopes_are_those_of_the_sorted_distances(square):
    exact, result = sorted_distances(uniform(3000, 2), "euclidean"), cd.fit(square)
    assert result.slope == pytest.approx(slope_from_sorted(exact), abs=1e-3)
    assert result.full_slope == pytest.approx(slope_from_sorted(exact, (0, 0.1)), abs=1e-3)
    assert result.full_slope == cd.fit(square, shares=(0, 0.1)).slope


def test_the_interval_is_the_jackknife_over_sixteen_stretches():
    points, shares = uniform(800, 3), (1e-3, 0.1)
    result = cd.fit(curve_of(points), shares=shares)
    slopes = [
        slope_from_sorted(sorted_distances(np.delete(points, gone, 0), "euclidean"), shares)
        for gone in np.arange(800).reshape(16, 50)
    ]
    half = stats.t.ppf(0.975, 15) * np.sqrt(15 / 16 * np.sum((slopes - np.mean(slopes)) ** 2))
    assert result.interval[1] - result.slope == pytest.approx(half, rel=0.05)
    assert result.slope - result.interval[0] == pytest.approx(half, rel=0.05)


def test_a_noisy_circle_has_a_reason_and_no_dimension():
    random = np.random.default_rng(0)
    angles, points = random.uniform(0, 2 * np.pi, 4000), random.normal(0, 0.01, (4000, 10))
    points[:, :2] += np.column_stack([np.cos(angles), np.sin(angles)])
    result = cd.fit(curve_of(points))
    assert math.isnan(result.dimension) and math.isfinite(result.slope)
    assert "noise" in result.reason
    assert cd.fit(result.curve, between=(0.12, 1.5)).slope == pytest.approx(1.1, abs=0.15)


def test_near_repeats_bend_the_low_end():
    points = uniform(1500, 6)
    points[1200:] = points[:300] + np.geomspace(1e-4, 0.1, 300)[:, None]
    assert "small distances" in cd.fit(curve_of(points)).reason


def test_a_shelf_is_not_called_steep():
    random = np.random.default_rng(0)
    points = np.concatenate([random.random((2000, 3)), 5 + 1e-3 * random.random((120, 3))])
    assert "flattens in the middle" in cd.fit(cd.correlation_integral(points, "euclidean")).reason


def test_one_distance_is_not_a_steep_line():
    result = cd.measure(np.eye(300), eta=None)
    assert math.isnan(result.dimension) and "one distance" in result.reason


def test_duplicates_are_reported_and_left_out():
    points = uniform(1000, 2)
    once, twice = cd.fit(curve_of(points), (1e-3, 0.1)), curve_of(np.tile(points, (3, 1)))
    result = cd.fit(twice, (1e-3, 0.1))
    assert result.slope == pytest.approx(once.slope, abs=0.002)
    assert twice.duplicates == 3000 and "repeats itself" in result.notes[0]


def test_neighbours_in_time_are_noted():
    walk = np.random.default_rng(0).normal(size=(2000, 5)).cumsum(axis=0)
    assert "theiler" in cd.fit(curve_of(walk)).notes[0]


def test_a_plateau_is_found_under_a_bend():
    points = uniform(4000, 3) * [1, 1e-3, 1e-3]
    curve = curve_of(points)
    assert cd.fit(curve, shares=(0, 0.1)).reason
    assert cd.fit(curve, shares=(0, 0.1), plateau=True).dimension == pytest.approx(1, abs=0.06)


def test_between_takes_radii(square):
    result = cd.fit(square, between=(0.01, 0.1))
    assert result.fitted_radii == pytest.approx((0.01, 0.1), rel=1e-3)
    assert result.dimension == pytest.approx(2, abs=0.06)


def test_a_curve_on_the_users_radii(square):
    wide = cd.fit(curve_of(uniform(3000, 2), radii=np.geomspace(1, 1e-4, 40)))
    assert wide.slope == pytest.approx(cd.fit(square).slope, abs=0.01) and not wide.notes
    narrow = cd.fit(curve_of(uniform(3000, 2), radii=np.geomspace(0.02, 0.1, 10)))
    assert narrow.fitted_radii == pytest.approx((0.02, 0.1)) and "cover only" in narrow.notes[0]
    assert math.isnan(narrow.full_slope)
    assert "cover only" in cd.fit(narrow.curve, between=(0.001, 0.1)).notes[0]
    with pytest.raises(ValueError, match="too far apart"):
        cd.fit(curve_of(uniform(3000, 2), radii=[0.004, 0.3]))


def test_a_results_own_curve_fits_the_same():
    result = cd.measure(rows_like_a_model(1500, 40))
    again = cd.fit(result.curve)
    assert (again.slope, again.full_slope) == (result.slope, result.full_slope)
    assert again.interval == pytest.approx(result.interval)
    other = cd.fit(result.curve, shares=(0.01, 0.5))
    assert other.source == result.source
    assert other.settings == {**result.settings, "shares": [0.01, 0.5]}


def test_too_few_points_are_told_how_many_are_needed():
    for count in (10, 141):
        with pytest.raises(ValueError, match="142"):
            cd.fit(curve_of(uniform(count, 2)))
    assert math.isfinite(cd.fit(curve_of(uniform(142, 2))).slope)
    with pytest.raises(ValueError, match=r"442 distinct points.*lower theiler"):
        cd.fit(curve_of(uniform(400, 2), theiler=300))
    with pytest.raises(ValueError, match="duplicates"):
        cd.fit(curve_of(np.ones((500, 2))))


@pytest.mark.parametrize(
    "range_",
    [
        {"between": (1e-9, 1e-8)},
        {"between": (5, 6)},
        {"between": (0.2, 0.1)},
        {"shares": (1e-12, 1e-10)},
        {"shares": (0.05, 0.1)},
        {"shares": (0.1, 2)},
        {"shares": 0.1},
    ],
)
def test_a_range_without_enough_pairs_is_an_error(square, range_):
    with pytest.raises(ValueError, match=next(iter(range_))):
        cd.fit(square, **range_)
