"""Self-similar sets and attractors."""

import itertools

import jax
import numpy as np
import pytest
from scipy.integrate import solve_ivp

import corrdim_jax as cd
from corrdim_jax import processes

KEY = jax.random.key(0)


def test_cantor_points_avoid_the_middle_thirds():
    points = np.asarray(processes.cantor_set(KEY, 4000), np.float64).sum(axis=1)
    for _ in range(8):
        assert (abs(abs(points - 0.5) - 1 / 3) < 1 / 6 + 0.001).all()
        assert np.mean(points > 0.5) == pytest.approx(0.5, abs=0.03)
        points = 3 * points - 2 * (points > 0.5)


def test_the_cantor_set_keeps_its_dimension_below_the_resolution_of_float32():
    curve = cd.correlation_integral(processes.cantor_set(KEY, 4000), "euclidean")
    result = cd.fit(curve, shares=(0, 0.1))
    assert result.fitted_radii[0] < 6e-8 and curve.duplicates == 0
    assert result.dimension == pytest.approx(np.log(2) / np.log(3), rel=0.01)


def test_sierpinski_points_avoid_the_middle_triangles():
    x, y = np.asarray(processes.sierpinski_triangle(KEY, 4000), np.float64).T
    # Along two of the sides, a point's coordinates never have a 1 in the same binary place.
    first, second = (np.floor(16 * u).astype(int) for u in (x - y / 3**0.5, 2 * y / 3**0.5))
    assert not (first & second).any()
    assert len({*zip(first, second, strict=True)}) == 3**4


def test_a_henon_orbit_obeys_the_map_and_never_closes():
    orbit = np.asarray(processes.henon_map(KEY, 300_000))
    x, y = orbit[:-1].T
    np.testing.assert_allclose(orbit[1:], np.c_[1 - 1.4 * x**2 + y, 0.3 * x], atol=3e-6)
    assert len(np.unique(orbit.view(np.int64))) > 0.999 * len(orbit)


@pytest.mark.parametrize(
    ("flow", "field"),
    [
        (
            processes.lorenz_flow,
            lambda x, y, z: [10 * (y - x), x * (28 - z) - y, x * y - 8 * z / 3],
        ),
        (processes.rossler_flow, lambda x, y, z: [-y - z, x + 0.2 * y, 0.2 + z * (x - 5.7)]),
    ],
    ids=["lorenz", "rossler"],
)
def test_a_flow_agrees_with_scipy_from_one_point_to_the_next(flow, field):
    orbit = np.asarray(flow(KEY, 30, every=0.333), np.float64)
    assert orbit.std(axis=0).max() > 3
    for start, end in itertools.pairwise(orbit):
        solved = solve_ivp(lambda _, point: field(*point), (0, 0.333), start, rtol=1e-8)
        np.testing.assert_allclose(end, solved.y[:, -1], atol=5e-3)
