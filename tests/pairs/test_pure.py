import functools

import jax
import jax.numpy as jnp
import numpy as np
import pytest

import corrdim_jax as cd
from tests.samples import rows_like_a_model
from tests.truth import assert_within_contract


@pytest.mark.parametrize("metric", ["fisher-rao", "euclidean"])
@pytest.mark.parametrize("columns", [3, 100])
def test_under_jit_with_masked_rows(columns, metric):
    rows = rows_like_a_model(150, columns)
    rows[50:60] = rows[1]
    kept = np.arange(150) % 7 != 0
    positions = np.where(kept, np.arange(150), -1)
    count = jax.jit(functools.partial(cd.pair_histogram, metric=metric, tile=64))
    histogram = count(np.where(kept[:, None], rows, np.nan), positions, theiler=3)
    curve = histogram.curve()
    assert curve.points == kept.sum()
    assert_within_contract(curve, rows[kept], metric, 3, positions[kept])


def test_under_vmap():
    clips = np.stack([rows_like_a_model(100, 40, seed) for seed in range(3)])
    histograms = jax.vmap(cd.pair_histogram)(clips)
    for i, clip in enumerate(clips):
        assert_within_contract(jax.tree.map(lambda x, i=i: x[i], histograms).curve(), clip)


def test_float64_is_kept_under_x64():
    points = 1e6 + 1e-4 * np.random.default_rng(0).random((100, 2))
    with pytest.raises(ValueError, match="x64"):
        cd.pair_histogram(points, metric="euclidean")
    with jax.enable_x64(True):
        curve = cd.pair_histogram(jnp.asarray(points), metric="euclidean").curve()
    assert_within_contract(curve, points, "euclidean")


def test_more_pairs_than_32_bits_hold_are_refused():
    with pytest.raises(ValueError, match="correlation_integral"):
        jax.eval_shape(cd.pair_histogram, jax.ShapeDtypeStruct((92_683, 3), jnp.float32))


def test_probabilities_are_not_taken_for_their_logs():
    with pytest.raises(cd.InputError, match="Choose from: fisher-rao, euclidean"):
        cd.pair_histogram(np.full((4, 2), 0.5, np.float32), metric="log-probability")
