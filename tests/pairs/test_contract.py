"""The accuracy contract, against float64 brute force. It runs on whatever device JAX has."""

import jax.numpy as jnp
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import corrdim_jax as cd
from corrdim_jax.pairs import strategy
from corrdim_jax.pairs.backends import BACKENDS
from corrdim_jax.pairs.count import count
from tests.samples import rows_like_a_model
from tests.truth import assert_within_contract, slope_from_sorted, sorted_distances

seeds = st.integers(0, 2**16)
dtypes = st.sampled_from([np.float32, np.float64])


def radii_that_test_each_pair(points, metric):
    """Just outside the tolerance of the sparsest distances, where no error hides behind another."""
    exact = sorted_distances(points, metric)
    exact = exact[exact > 0]
    probes = np.concatenate([exact[:2000], exact[-500:], exact[:: len(exact) // 2000 + 1]])
    return np.concatenate([probes / 0.99899, probes / 1.00101])


def check(points, metric, theiler=0):
    for radii in (None, radii_that_test_each_pair(points, metric)):
        curve = cd.correlation_integral(points, metric, radii, theiler)
        assert_within_contract(curve, points, metric, theiler)


@given(seeds, dtypes, st.sampled_from([3, 40, 1000]), st.floats(-2, 1), st.integers(0, 5))
def test_distributions_with_neighbours_at_every_scale(seed, dtype, words, log_alpha, theiler):
    random = np.random.default_rng(seed)
    rows = random.dirichlet(np.full(words, 10**log_alpha), 60)
    nudges = 10 ** random.uniform(-12, 0, (120, 1)) * random.normal(size=(120, words))
    nudged = np.tile(rows, (2, 1)) * np.exp(nudges)
    rows = np.concatenate([rows, nudged / nudged.sum(axis=1, keepdims=True), rows[:9]])
    # Distances below 1e-19 are duplicates to the grid.
    rows = np.where(rows < 1e-12, 0, rows)
    check(
        random.permutation(rows / rows.sum(axis=1, keepdims=True)).astype(dtype),
        "fisher-rao",
        theiler,
    )


@given(seeds, dtypes, st.sampled_from([2, 40, 600]), st.floats(-20, 20), st.floats(0, 3))
def test_clusters_at_any_scale_and_shift(seed, dtype, columns, log_scale, log_shift):
    random = np.random.default_rng(seed)
    centres = random.normal(size=(8, columns))[random.integers(8, size=200)]
    points = centres + 10 ** random.uniform(-12, 0, (200, 1)) * random.normal(size=(200, columns))
    check(((points + 10**log_shift) * 10**log_scale).astype(dtype), "euclidean")


def spikes(random):
    """Rows that differ in two large coordinates, whose rounding errors would not average out."""
    rows, first = np.zeros((400, 1000)), random.integers(4, size=400)
    rows[np.arange(400), first] = share = random.random(400)
    rows[np.arange(400), first + 4] = 1 - share
    return rows


HARD_ROWS = {
    "model": lambda random: rows_like_a_model(800, 1000),
    "spikes": spikes,
    "sparse": lambda random: random.dirichlet(np.full(1000, 0.003), 400),
    "nearly flat": lambda random: random.dirichlet(np.full(1000, 1e9), 300),
    "wide": lambda random: rows_like_a_model(150, 50_257),
}


@pytest.mark.parametrize("product", [jnp.bfloat16, jnp.float32, jnp.float64])
@pytest.mark.parametrize("name", HARD_ROWS)
def test_every_precision_of_product(name, product, monkeypatch):
    monkeypatch.setattr(strategy, "cheapest_product", lambda *_: jnp.dtype(product))
    check(HARD_ROWS[name](np.random.default_rng(0)).astype(np.float32), "fisher-rao")


def test_the_product_is_as_narrow_as_the_data_allow():
    def chosen(points):
        labels = np.arange(len(points))
        return strategy.cheapest_product(points, labels, points.mean(0), "euclidean", "cpu")

    noise = np.random.default_rng(0).normal(size=(256, 1000))
    clusters = np.arange(256)[:, None] % 2
    assert chosen(noise) == jnp.bfloat16
    assert chosen(clusters + 0.1 * noise) == jnp.float32
    assert chosen(clusters + 1e-4 * noise) == jnp.float64


@pytest.mark.parametrize("backend", BACKENDS)
@pytest.mark.parametrize(("columns", "tile"), [(3, 32), (3, 96), (1000, 64)])
def test_every_back_end_and_tile(backend, columns, tile):
    rows = rows_like_a_model(150, columns)
    rows[100:110] = rows[0]
    positions = np.cumsum(np.random.default_rng(0).integers(1, 4, 150))
    curve = count(rows, positions, "fisher-rao", 4, backend=backend, tile=tile)
    assert_within_contract(curve, rows, theiler=4, positions=positions)
    portable = count(rows, positions, "fisher-rao", 4, backend="xla", tile=tile)
    assert np.array_equal(curve.cell_counts, portable.cell_counts)


def test_each_cell_holds_the_pairs_of_its_two_stretches():
    points = np.random.default_rng(0).integers(50, size=160)
    curve = cd.correlation_integral(points, "euclidean", radii=[9.5])
    close = np.triu(np.abs(points[:, None] - points) < 9.5, 1).reshape(16, 10, 16, 10).sum((1, 3))
    assert np.array_equal(curve.cell_counts[:, 0], close.T[np.tril_indices(16)])


@pytest.mark.parametrize("dtype", [np.float16, jnp.bfloat16])
def test_16_bit_points_are_read_as_float32(dtype):
    points = np.random.default_rng(0).normal(size=(200, 40)).astype(dtype)
    curve = cd.correlation_integral(jnp.asarray(points), "euclidean")
    assert_within_contract(curve, points.astype(np.float32), "euclidean")


@pytest.mark.parametrize("words", [3, 1000, 20_000])
def test_the_binned_slope_is_that_of_the_sorted_distances(words):
    noise = np.random.default_rng(0).random((600, words))
    rows = np.float32(noise / noise.sum(axis=1, keepdims=True))
    slope = cd.fit(cd.correlation_integral(rows)).slope
    assert slope == pytest.approx(slope_from_sorted(sorted_distances(rows)), rel=0.002, abs=0.01)


@pytest.mark.parametrize("name", ["simplex", "simplex with repeats", "wide noise"])
def test_the_slope_of_distances_within_half_a_percent(name):
    random = np.random.default_rng(3)
    if name == "wide noise":
        noise = random.random((150, 50_257))
        points, metric = noise / noise.sum(axis=1, keepdims=True), "fisher-rao"
    else:
        points, metric = np.eye(1000) + 0.001 * random.normal(size=(1000, 1000)), "euclidean"
    if name == "simplex with repeats":
        points[:20] = points[20:40] * np.linspace(1, 0.5, 20)[:, None].round(1)
    points = np.float32(points)
    curve = cd.correlation_integral(points, metric)
    assert_within_contract(curve, points, metric)
    assert np.all(np.diff(curve.radii) > 0) and np.all(np.diff(curve.cell_counts) >= 0)
    exact = slope_from_sorted(sorted_distances(points, metric))
    assert cd.fit(curve).slope == pytest.approx(exact, rel=0.002)


def test_the_same_call_gives_the_same_result():
    rows = rows_like_a_model(4000, 1000)
    first, second = cd.measure(rows), cd.measure(rows)
    assert first.summary() == second.summary()
    assert np.array_equal(first.curve.cell_counts, second.curve.cell_counts)
