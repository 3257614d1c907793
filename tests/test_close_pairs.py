import dataclasses

import numpy as np
import pytest

import corrdim_jax as cd
from corrdim_jax.close_pairs import closest_pairs
from corrdim_jax.neighbours import pointwise
from tests.samples import PROSE, rows_like_a_model
from tests.truth import sorted_distances

PLAIN = dict(eta=None, buckets=None, metric="euclidean")


def test_by_hand():
    points = 10.0 * np.arange(3000)
    points[[5, 1500, 2999, 41]] = points[2500] + 1, points[7] + 2, points[0], points[40] + 3
    found = closest_pairs(points, 3, **PLAIN)
    assert [pair[:2] for pair in found] == [(1, (5, 2500)), (2, (7, 1500)), (3, (40, 41))]
    assert closest_pairs(points, 1, **PLAIN, duplicates=True)[0][:2] == (0, (0, 2999))
    assert closest_pairs(points, 3, **PLAIN, theiler=1)[2][:2] == (8, (8, 1500))


@pytest.mark.parametrize("count", [1, 50, 3000])
def test_the_distances_are_the_smallest_and_belong_to_their_positions(count):
    rows = rows_like_a_model(3600, 40)
    kept = np.flatnonzero(rows.max(axis=1) < 0.7)
    found = closest_pairs(rows, count, eta=0.7, theiler=3)
    distances = [pair.distance for pair in found]
    exact = sorted_distances(rows[kept], theiler=3, positions=kept)[:count]
    assert distances == pytest.approx(exact, rel=0.002) and distances == sorted(distances)
    assert len({pair.positions for pair in found}) == count
    assert sorted_distances(rows[list(found[-1].positions)]) == pytest.approx(distances[-1])


def test_ties_go_to_the_earliest_and_there_may_be_fewer_pairs_than_asked_for():
    found = closest_pairs(np.arange(4000.0), 3, **PLAIN)
    assert [pair.positions for pair in found] == [(0, 1), (1, 2), (2, 3)]
    assert closest_pairs(np.ones(200), **PLAIN) == []


@pytest.mark.parametrize("metric", ["fisher-rao", "euclidean"])
def test_a_models_rounding_makes_duplicates_as_in_the_fit(tiny, metric):
    rows = cd.trajectory(tiny, PROSE, context=128)
    probs = rows.probs.copy()
    probs[300:310] = np.nextafter(probs[:10], 1)
    rows, settings = dataclasses.replace(rows, probs=probs), dict(eta=None, metric=metric)
    assert cd.measure(rows, **settings).curve.duplicates == 10
    assert pointwise(rows, **settings).duplicates.sum() == 20
    assert closest_pairs(rows, 1, **settings)[0].distance > 1e-4


def test_each_pair_comes_with_its_passages(tiny):
    text = "A bird sang on the old gate. " + PROSE[160:400] + "Then a frog sat on the old gate!"
    rows = cd.trajectory(tiny, text, context=8)
    found = closest_pairs(rows, 2000, text, tiny, eta=None, duplicates=True)
    positions = text.index("gate") + 3, text.rindex("gate") + 3  # A token is a byte.
    (pair,) = (pair for pair in found if pair.positions == positions)
    assert "g on the old" in pair.passages[0] and "t on the old" in pair.passages[1]
    assert all(repr(passage) in str(pair) for passage in pair.passages)


def test_bad_input():
    for count in (0, 10_001, 2.5):
        with pytest.raises(cd.InputError, match="from 1 to 10,000"):
            closest_pairs(np.arange(200.0), count, **PLAIN)
    with pytest.raises(cd.InputError, match="need a trajectory"):
        closest_pairs(np.arange(200.0), 1, "a text", **PLAIN)
