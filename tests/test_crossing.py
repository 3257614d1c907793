import dataclasses

import numpy as np
import pytest
from scipy.spatial.distance import cdist

import corrdim_jax as cd
from corrdim_jax.crossing import cross
from corrdim_jax.pairs.source import Source
from tests.samples import PROSE, rows_like_a_model

PLAIN = dict(eta=None, buckets=None, metric="euclidean")


def test_counts_by_hand():
    line = np.arange(200.0)
    curve = cross(line, line[:150], **PLAIN)
    assert (curve.pairs, curve.duplicates, curve.points) == (200 * 150, 150, 350)
    assert curve.at(np.array([1.5])).counts == 150 + 150 + 149
    windowed = cross(line, line[:150], **PLAIN, theiler=1)
    assert (windowed.pairs, windowed.duplicates) == (200 * 150 - 449, 0)


def test_each_cell_matches_brute_force():
    first, second = np.split(rows_like_a_model(2400, 40), [1100])
    second[-20:] = first[:20]
    curve = cross(first, second, eta=None)
    distances = 4 * np.arcsin(cdist(*(np.sqrt(x, dtype=float) for x in (first, second))) / 2)
    a, b = np.arange(1100)[:, None] * 16 // 1100, np.arange(1300) * 16 // 1300
    cells = np.maximum(a, b) * (np.maximum(a, b) + 1) // 2 + np.minimum(a, b)
    assert curve.duplicates == 20
    for cell in range(136):
        exact = np.sort(distances[cells == cell])
        assert curve.cell_pairs[cell] == len(exact)
        assert np.all(exact.searchsorted(curve.radii * 0.999) <= curve.cell_counts[cell])
        assert np.all(curve.cell_counts[cell] <= exact.searchsorted(curve.radii * 1.001))


def test_only_tiles_across_the_two_are_made():
    source = Source(np.zeros((200, 1)), np.arange(200), "euclidean", 32, split=70)
    tiles = sorted(map(source.blocks_of_tile, range(source.tiles)))
    assert tiles == [(left, right) for left in range(3) for right in range(3, 8)]


def test_a_line_across_a_square_has_the_dimension_of_the_square(tmp_path):
    random = np.random.default_rng(0)
    line = random.random((1500, 1)) * [0.5, 0] + [0.25, 0.5]
    cd.fit(cross(line, random.random((3000, 2)), **PLAIN)).save(tmp_path / "cross.json")
    result = cd.load(tmp_path / "cross.json")
    assert result.interval[0] < 2 < result.interval[1] < 2.2
    assert result.settings["cross"] and result.by_length().points[-1] == 4500


@pytest.mark.slow
def test_the_interval_covers_the_mean_and_is_not_much_too_wide():
    draws = np.random.default_rng(0).normal(size=(80, 1000, 3)).astype(np.float32)
    results = [cd.fit(cross(points[:300], points[300:], **PLAIN)) for points in draws]
    slopes, (low, high) = [x.slope for x in results], np.transpose([x.interval for x in results])
    assert np.mean((low < np.mean(slopes)) & (np.mean(slopes) < high)) >= 0.9
    assert np.mean(high - low) < 2.2 * 2 * 1.96 * np.std(slopes)


def test_trajectories_must_share_their_model_and_their_buckets(tiny):
    rows = cd.trajectory(tiny, PROSE, context=128)
    rounded = dataclasses.replace(rows, probs=np.nextafter(rows.probs, 1))
    assert cross(rows, rounded, eta=None).duplicates == len(rows)
    other = dataclasses.replace(rows, settings={**rows.settings, "revision": "another"})
    with pytest.raises(cd.InputError, match="different models"):
        cross(rows, other)
    halved = dataclasses.replace(rows, probs=cd.to_buckets(rows.probs, 500))
    with pytest.raises(cd.InputError, match="1,000 columns and the second 500"):
        cross(rows, halved, eta=None)


def test_buckets_do_not_hide_two_vocabularies():
    with pytest.raises(cd.InputError, match="30 columns and the second 40"):
        cross(rows_like_a_model(200, 30), rows_like_a_model(200, 40), eta=None, buckets=10)
