"""The 95% interval covers sampling error, and not the estimator's bias."""

import pytest

from benchmarks.calibration import KNOWN, coverage, measure_seeds


@pytest.mark.slow
@pytest.mark.parametrize("name", ["cube-2", "dirichlet-6", "lorenz"])
def test_the_interval_covers_the_mean_and_is_not_much_wider_than_it_needs(name):
    found = coverage(measure_seeds(name, points=2000, seeds=100))
    assert found.covered >= 0.9 and found.width <= 2.2


def test_the_interval_misses_the_true_dimension_of_a_cube():
    (result,) = measure_seeds("cube-4", points=2000, seeds=1)
    assert 3.5 < result.interval[0] < result.interval[1] < KNOWN["cube-4"].dimension
