"""The reducers give the same answer on any tiling, and lower for accelerators."""

import jax
import jax.numpy as jnp
import numpy as np
import pytest

from corrdim_jax.pairs.closest import closest, lowest_bins
from corrdim_jax.pairs.per_point import count_neighbours, tile_neighbours
from corrdim_jax.pairs.source import Source


def test_the_tile_size_changes_nothing():
    points = np.random.default_rng(0).integers(30, size=(300, 2)).astype(np.float64)
    answers = []
    for side in (32, 1024):
        source = Source(points, np.arange(300), "euclidean", side, stretched=False)
        counts = count_neighbours(source, 2, 1, source.bins_below(np.array([2.5, 9.0])), False)
        answers.append([*counts, closest(source, 2, 40, 1, False)])
    for tiled, whole in zip(*answers, strict=True):
        assert whole.any() and np.array_equal(tiled, whole)


@pytest.mark.parametrize("platform", ["cuda", "tpu"])
def test_they_lower_without_a_scatter_or_a_sort(platform):
    slots = jax.ShapeDtypeStruct((4096, 4096), jnp.int32)
    tables = [jax.ShapeDtypeStruct((50_000,), jnp.uint32)]
    for traced in (tile_neighbours.trace(slots, tables, 1), lowest_bins.trace(slots, 1)):
        text = traced.lower(lowering_platforms=(platform,)).as_text()
        assert "stablehlo.reduce" in text
        assert "stablehlo.scatter" not in text and "stablehlo.sort" not in text
