import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import softmax
from scipy.stats import entropy

import corrdim_jax as cd
from corrdim_jax.models.windows import plan

IDS = np.random.default_rng(0).integers(2500, size=400)


def seen_by(position, skip, context, stride):
    """The first token that a row sees, from the definition: its run's last row sees `context`."""
    last_of_run = skip + ((position - skip) // stride + 1) * stride - 1
    return max(0, last_of_run - context)


def one_row_at_a_time(model, ids, positions, skip, context, stride, bos):
    windows, ends = np.zeros((len(positions), model.max_context), np.int32), []
    for window, position in zip(windows, positions, strict=True):
        seen = [256] * bos + list(ids[seen_by(position, skip, context, stride) : position])
        window[: len(seen)] = seen
        ends.append(len(seen) - 1)
    logits = [model.network(window[None])[0] for window in windows]
    return softmax(np.float64([np.asarray(x)[end] for x, end in zip(logits, ends, strict=True)]), 1)


@pytest.mark.parametrize(
    ("context", "stride", "skip", "tokens", "bos", "buckets"),
    [
        (160, 150, 0, None, False, 1000),
        (159, 159, 3, 330, True, 1000),
        (128, 1, 0, 140, False, 7),
        (128, 3, 50, 100, True, 2000),
        (8, 5, 0, 33, False, None),
        (1, 1, 390, 50, False, 5000),
    ],
)
def test_rows_are_the_same_as_one_at_a_time(tiny, context, stride, skip, tokens, bos, buckets):
    windows = dict(context=context, stride=stride, skip=skip, bos=bos)
    rows = cd.trajectory(tiny, IDS, tokens=tokens, buckets=buckets, **windows)
    positions = np.arange(max(skip, 1), min(400, skip + (tokens or 400)))
    whole = one_row_at_a_time(tiny, IDS, positions, **windows)
    columns = min(buckets or 2500, 2500)
    bucketed = np.stack([whole[:, i::columns].sum(axis=1) for i in range(columns)], axis=1)
    assert np.array_equal(rows.positions, positions)
    assert np.array_equal(rows.top_token, whole.argmax(axis=1))
    np.testing.assert_allclose(rows.probs, bucketed, rtol=1e-4)
    np.testing.assert_allclose(rows.top_probability, whole.max(axis=1), rtol=1e-4)
    np.testing.assert_allclose(rows.entropy, entropy(whole, base=2, axis=1), rtol=1e-4)
    came = whole[np.arange(len(whole)), IDS[positions]]
    np.testing.assert_allclose(rows.surprisal, -np.log2(came), rtol=1e-4)


@pytest.mark.parametrize("runner", ["llama", "function"])
@pytest.mark.parametrize(
    ("context", "stride", "skip", "bos"), [(140, 135, 0, True), (8, 3, 2, False)]
)
def test_every_kind_of_model_shares_the_windows(tiny_llama, runner, context, stride, skip, bos):
    model = tiny_llama
    if runner == "function":
        model = cd.bridge(lambda ids: tiny_llama.network(ids))
        model.start_token = 256
    windows = dict(context=context, stride=stride, skip=skip, bos=bos)
    rows = cd.trajectory(model, IDS[:200], buckets=700, words=[7, 2499], log_probs=True, **windows)
    whole = one_row_at_a_time(tiny_llama, IDS, rows.positions, **windows)
    for made, values in ((rows.probs, whole), (rows.log_probs, np.log(whole))):
        bucketed = np.stack([values[:, i::700].sum(axis=1) for i in range(700)], axis=1)
        np.testing.assert_allclose(made, bucketed, rtol=1e-4)
    np.testing.assert_allclose(rows.probability_of(2499), whole[:, 2499], rtol=1e-4)
    np.testing.assert_allclose(rows.entropy, entropy(whole, base=2, axis=1), rtol=1e-4)
    came = whole[np.arange(len(whole)), IDS[rows.positions]]
    np.testing.assert_allclose(rows.surprisal, -np.log2(came), rtol=1e-4)


@given(st.integers(0, 50), st.integers(2, 200), st.integers(1, 40), st.integers(1, 5), st.data())
def test_each_position_is_owned_once_with_its_own_context(skip, tokens, context, windows, data):
    stride = data.draw(st.integers(1, context))
    owned = [
        (position, start)
        for batch in plan(skip, skip + tokens, context, stride, windows)
        for start, first, stop in zip(batch.starts, batch.firsts, batch.stops, strict=True)
        for position in range(max(first, skip), min(first + batch.keep, stop))
    ]
    wanted = range(max(skip, 1), skip + tokens)
    assert owned == [(position, seen_by(position, skip, context, stride)) for position in wanted]


def test_a_shorter_text_gives_the_first_rows_of_a_longer_one(tiny):
    whole = cd.trajectory(tiny, IDS, context=128).probs
    for length in (2, 100, 333):
        assert np.array_equal(
            cd.trajectory(tiny, IDS[:length], context=128).probs, whole[: length - 1]
        )


def test_other_lengths_compile_nothing(tiny, compilations):
    cd.measure_text(IDS[:200], tiny, context=140)
    assert compilations
    compilations.clear()
    cd.measure_text(np.random.default_rng(1).integers(2500, size=3000), tiny, 140, skip=17)
    assert not compilations
