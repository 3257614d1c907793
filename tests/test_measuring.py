import dataclasses
import tracemalloc
from types import SimpleNamespace

import jax.numpy as jnp
import numpy as np
import psutil
import pytest

import corrdim_jax as cd
from tests.samples import PROSE, rows_like_a_model
from tests.truth import slope_from_sorted, sorted_distances

ROWS = rows_like_a_model(600, 130)


def test_selection_comes_before_buckets_and_the_window_counts_dropped_rows():
    kept = np.flatnonzero(ROWS.max(axis=1) < 0.3)
    bucketed = np.stack([ROWS[kept, i::20].sum(axis=1) for i in range(20)], axis=1)
    exact = sorted_distances(bucketed, theiler=5, positions=kept)
    result = cd.measure(ROWS, eta=0.3, buckets=20, theiler=5)
    assert 142 < result.points == len(kept) < 600
    assert result.curve.pairs == len(exact)
    assert result.slope == pytest.approx(slope_from_sorted(exact), abs=0.01)


@pytest.mark.parametrize(
    "form",
    [
        lambda rows: iter(np.array_split(rows, 7)),
        lambda rows: (row for row in rows),
        lambda rows: np.array_split(rows, 3),
        lambda rows: rows[None],
        jnp.asarray,
        np.asfortranarray,
    ],
)
def test_any_form_of_the_same_rows(form):
    assert cd.measure(form(ROWS)).summary() == cd.measure(ROWS).summary()


def test_a_stream_of_wide_rows_is_never_held_whole():
    cd.measure(ROWS, buckets=50)
    blocks = (rows_like_a_model(20, 50_000, seed) for seed in range(50))
    tracemalloc.start()
    result = cd.measure(blocks, eta=None, buckets=50)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert result.points == 1000 and peak < 1000 * 50_000 * 4 / 2


def test_logits():
    logits = np.log(ROWS) + np.arange(600)[:, None]
    assert cd.measure(logits, logits=True).slope == pytest.approx(cd.measure(ROWS).slope, abs=0.005)


@pytest.mark.parametrize("dtype", [np.float16, jnp.bfloat16])
def test_rounding_in_16_bit_rows_is_accepted(dtype):
    for rows in (ROWS.astype(dtype), ROWS.astype(dtype).astype(np.float32)):
        assert cd.measure(rows).slope == pytest.approx(cd.measure(ROWS).slope, abs=0.05)


@pytest.mark.parametrize("call", [cd.measure, cd.correlation_integral])
@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda row: row * np.nan, "NaN"),
        (lambda row: row + np.inf, "infinity"),
        (lambda row: row + np.r_[-1, 1, np.zeros(128)], "negative"),
        (np.log, "logits"),
        (lambda row: row * 1.01, "sums to 1.01"),
    ],
)
def test_the_first_bad_row_is_named(call, spoil, cause):
    rows = ROWS.copy()
    rows[417], rows[500] = spoil(rows[417]), np.nan
    with pytest.raises(ValueError, match=f"Row 417 .*{cause}"):
        call(rows)


@pytest.mark.parametrize(
    ("rows", "options", "cause"),
    [
        (ROWS[:10], {}, "only 10 points.*142"),
        (ROWS, {"eta": 0.02}, "Only 0 of 600.*raise eta"),
        (ROWS, {"theiler": 599}, "theiler"),
        (ROWS, {"logits": True}, "distributions already"),
        (ROWS, {"eta": 0}, "eta=0"),
        (ROWS, {"eta": float("nan")}, "eta=nan"),
        (ROWS, {"buckets": 2.5}, "buckets=2.5"),
        (ROWS, {"metric": "cosine"}, "fisher-rao, euclidean"),
        (ROWS, {"theiler": -1}, "theiler=-1"),
        (ROWS, {"backend": "cuda"}, "backend"),
        (ROWS.reshape(2, 300, 130), {}, "shape"),
        ([[0.5, 0.5], [1.0]], {}, "equal length"),
        ("a text", {}, "measure_text"),
        (iter([]), {}, "no rows"),
        ([ROWS, np.eye(3)], {}, "Row 600 has 3 columns"),
        (np.broadcast_to(0.5, (10**9, 2)), {}, "limit of 20,000,000"),
        (np.broadcast_to(0.5, (200, 10**7)), {}, "limit of 1,000,000"),
    ],
)
def test_bad_input_names_its_cause(rows, options, cause):
    with pytest.raises(cd.InputError, match=cause):
        cd.measure(rows, **options)


@pytest.mark.parametrize("radii", [[], [-1], [np.nan], [[1]], "x", np.broadcast_to(1, 10**10)])
def test_bad_radii(radii):
    with pytest.raises(cd.InputError, match="radii"):
        cd.correlation_integral(ROWS, radii=radii)


def test_work_past_the_memory_at_hand_is_refused(tiny, monkeypatch):
    with pytest.raises(cd.InputError, match="GB of memory"):
        cd.correlation_integral(np.broadcast_to(1e-6, (10**7, 10**6)))
    monkeypatch.setattr(psutil, "virtual_memory", lambda: SimpleNamespace(available=10**6))
    with pytest.raises(cd.InputError, match="GB of memory"):
        cd.measure_text(PROSE, tiny, context=128)


@pytest.fixture(scope="module")
def rows(tiny):
    return cd.trajectory(tiny, PROSE, context=128)


def test_a_trajectory_is_measured_again_with_other_settings(tiny, rows):
    options = {"eta": 0.1, "buckets": 250, "metric": "euclidean", "theiler": 2}
    again, direct = cd.measure(rows, **options), cd.measure_text(PROSE, tiny, 128, **options)
    assert again.points == direct.points < len(rows)
    assert again.slope == pytest.approx(direct.slope, abs=0.01)
    assert again.settings == direct.settings


def test_buckets_that_a_trajectory_cannot_give(tiny, rows):
    for buckets in (None, 300, 2000):
        with pytest.raises(cd.InputError, match="trajectory of 1,000 buckets"):
            cd.measure(rows, buckets=buckets)
    result = cd.measure(cd.trajectory(tiny, PROSE, context=128, buckets=250))
    assert result.settings["buckets"] == 250 and "250 buckets" in result.notes[0]


@pytest.mark.parametrize("metric", ["fisher-rao", "euclidean"])
def test_a_models_rounding_makes_duplicates(rows, metric):
    probs = rows.probs.copy()
    noise = np.random.default_rng(0).normal(size=(50, 1000))
    probs[300:350] = probs[:50] * (1 + 1e-5 * noise)
    probs[350:400] = probs[50:100] * (1 + 3e-4 * noise)
    result = cd.measure(dataclasses.replace(rows, probs=probs), metric=metric)
    assert result.curve.duplicates == 50
