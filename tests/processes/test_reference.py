"""Processes, against means of three seeds from an independent float64 implementation."""

import jax
import numpy as np
import pytest

import corrdim_jax as cd
from corrdim_jax import processes

STEPS, WORDS = 10_000, 50_257


def high_entropy(key, total):
    rows = processes.dirichlet_rows(key, 5000, np.full(WORDS, total / WORDS))
    return np.asarray(rows.probs)[np.asarray(rows.entropy) >= 3]


# The process, its metric and Theiler window; then the slope, and whether the curve is straight.
NARROW = {
    "cantor": (lambda key: processes.cantor_set(key, STEPS), "euclidean", 0, 0.630, True),
    "henon": (lambda key: processes.henon_map(key, STEPS), "euclidean", 0, 1.201, True),
    "sierpinski": (
        lambda key: processes.sierpinski_triangle(key, STEPS), "euclidean", 0, 1.581, True
    ),
    "square": (lambda key: processes.uniform_cube(key, STEPS, 2), "euclidean", 0, 1.957, True),
    "lorenz": (lambda key: processes.lorenz_flow(key, STEPS), "euclidean", 10, 2.055, True),
    "4-cube": (lambda key: processes.uniform_cube(key, STEPS, 4), "euclidean", 0, 3.712, True),
    "dirichlet-3": (
        lambda key: processes.dirichlet_noise(key, STEPS, [2] * 3), "fisher-rao", 0, 1.990, True
    ),
    "dirichlet-6": (
        lambda key: processes.dirichlet_noise(key, STEPS, [2] * 6), "fisher-rao", 0, 4.703, True
    ),
    "white": (lambda key: processes.white_noise(key, 5000, 1000), "fisher-rao", 0, 133.611, False),
}  # fmt: skip
# The process; then points, slope, straight and the plateau's slope.
WIDE = {
    "barabasi-albert": (
        lambda key: processes.barabasi_albert(key, STEPS), STEPS, 2.134, True, 2.072
    ),
    "fapa-0.005": (lambda key: processes.fapa(key, STEPS, 0.005), STEPS, 3.260, False, 2.521),
    "fapa-0.002": (lambda key: processes.fapa(key, STEPS, 0.002), STEPS, 4.231, False, 2.750),
    "dirichlet-5": (lambda key: high_entropy(key, 5), 3831, 53.385, False, None),
    "dirichlet-20": (lambda key: high_entropy(key, 20), 5000, 112.405, False, None),
}  # fmt: skip


def matching_curves(process, metric, theiler, slope, straight):
    keys = map(jax.random.key, range(3))
    curves = [cd.correlation_integral(process(key), metric, theiler=theiler) for key in keys]
    results = [cd.fit(curve) for curve in curves]
    print(*results, sep="\n")
    assert np.mean([result.slope for result in results]) == pytest.approx(slope, rel=0.05)
    assert [result.reason is None for result in results] == [straight] * 3
    return curves


@pytest.mark.slow
@pytest.mark.parametrize("name", NARROW)
def test_a_narrow_process(name):
    matching_curves(*NARROW[name])


@pytest.mark.books
@pytest.mark.parametrize("name", WIDE)
def test_a_wide_process(name):
    process, points, slope, straight, plateau = WIDE[name]
    curves = matching_curves(process, "fisher-rao", 0, slope, straight)
    assert np.mean([curve.points for curve in curves]) == pytest.approx(points, rel=0.02)
    if plateau:
        slopes = [cd.fit(curve, shares=(0, 0.1), plateau=True).slope for curve in curves]
        print("plateau", slopes)
        assert np.mean(slopes) == pytest.approx(plateau, rel=0.05)
