import numpy as np
import pytest
from scipy.special import log_softmax, softmax
from scipy.stats import entropy

import corrdim_jax as cd
from tests.samples import PROSE, rows_like_a_model

TEXT = PROSE * 3


@pytest.fixture(scope="module")
def rows(tiny):
    return cd.trajectory(tiny, TEXT, buckets=None, words=["e"], log_probs=True)


def test_each_selection_keeps_the_rows_that_it_names(rows):
    bits, top = entropy(rows.probs, base=2, axis=1), rows.probs.argmax(axis=1)
    middle, word = float(np.median(bits)) + 1e-4, int(np.bincount(top).argmax())
    even = rows.positions % 2 == 0
    for chosen, expected in [
        (rows.select(entropy_above=middle), bits >= middle),
        (rows.select(entropy_below=middle).select(even[bits < middle]), (bits < middle) & even),
        (
            rows.select(top_word=word, probability_above=0.05),
            (top == word) & (rows.probs.max(1) > 0.05),
        ),
    ]:
        assert 0 < expected.sum() < len(rows)
        assert np.array_equal(chosen.positions, rows.positions[expected])
        assert np.array_equal(chosen.probs, rows.probs[expected])


def test_a_result_tells_a_change_of_selection_from_a_change_of_model(rows, tmp_path):
    rows.select(rows.positions % 4 == 0).save(tmp_path / "rows")
    cd.measure(cd.load(tmp_path / "rows"), eta=None).save(tmp_path / "result")
    result = cd.load(tmp_path / "result")
    assert result.kept_share == pytest.approx(0.25, abs=1e-3) and result.settings["selection"]
    assert result.mean_loss == pytest.approx(rows.surprisal.mean())
    mean_entropy = entropy(rows.probs, base=2, axis=1).mean()
    for measured in (result, cd.measure(rows.probs), cd.measure(np.log(rows.probs), logits=True)):
        assert measured.summary()["mean_entropy"] == pytest.approx(mean_entropy, rel=1e-5)


def test_a_word_is_found_with_or_without_the_model(rows, tiny):
    e, t = tiny.encode("et")
    np.testing.assert_allclose(rows.probability_of("e"), rows.probs[:, e], rtol=1e-4)
    assert np.array_equal(rows.probability_of("t"), rows.probs[:, t])
    with pytest.raises(cd.InputError, match=r"not one token.*\['o', 'f'\]"):
        rows.select(top_word="of")
    with pytest.raises(cd.InputError, match=r"words=\['t'\]"):
        cd.trajectory(tiny, PROSE).probability_of("t")


def test_bad_selections(rows, tiny):
    with pytest.raises(cd.InputError, match="booleans"):
        rows.select([1, 2, 3])
    with pytest.raises(cd.InputError, match="entropy_above=nan"):
        rows.select(entropy_above=np.nan)
    with pytest.raises(cd.InputError, match="selection has 0 rows"):
        cd.measure(rows.select(entropy_above=99))
    with pytest.raises(cd.InputError, match="with log_probs"):
        cd.measure(cd.trajectory(tiny, PROSE), metric="log-probability")
    with pytest.raises(cd.InputError, match="bits of bfloat16"):
        cd.measure(np.ones((200, 9), np.uint16), logits=True)
    with pytest.raises(cd.InputError, match="Row 0 has a probability of 0"):
        cd.measure(np.eye(200), eta=None, metric="log-probability")


def test_the_log_probability_metric_is_euclidean_between_summed_logs():
    logits = np.log(rows_like_a_model(400, 90, dtype=np.float64)) + np.arange(400)[:, None]
    summed = log_softmax(logits, axis=1).reshape(400, 3, 30).sum(axis=1)
    expected = cd.measure(summed, eta=None, metric="euclidean").slope
    options = dict(eta=None, buckets=30, metric="log-probability")
    assert cd.measure(logits, logits=True, **options).slope == pytest.approx(expected, rel=1e-4)
    assert cd.measure(softmax(logits, 1), **options).slope == pytest.approx(expected, rel=1e-4)


def test_a_models_repeats_are_duplicates_under_the_log_probability_metric(tiny):
    options = dict(context=4, eta=None, progress=False)
    logs = cd.measure_text(TEXT, tiny, metric="log-probability", **options)
    assert logs.curve.duplicates == cd.measure_text(TEXT, tiny, **options).curve.duplicates > 0


def test_the_command_selects_from_a_stored_trajectory(rows, command):
    rows.save("rows.npz")
    bound = float(np.median(rows.entropy))
    line = ["measure", "rows.npz", "--eta=none", "--output=out", "--json"]
    assert command(*line).results[0]["points"] == len(rows)
    assert command(*line, f"--entropy_below={bound}").results[0]["points"] == sum(
        rows.entropy < bound
    )


@pytest.mark.slow
def test_the_log_probability_metric_agrees_with_corrdim(torch):
    corrdim = pytest.importorskip("corrdim")
    from corrdim_jax.cli.demo import demo_text

    model = cd.load_model("distilbert/distilgpt2")
    text = model.decode(model.encode(demo_text(), 500))
    rows = cd.trajectory(model, text, log_probs=True)
    theirs = corrdim.models.TransformersModelWrapper(model.name, torch_dtype=torch.float32)
    logs = theirs.get_log_probabilities(text, 512, dim_reduction=1000)[:-1]
    np.testing.assert_allclose(rows.log_probs, logs, rtol=1e-4)
    curve = cd.measure(rows, eta=None, metric="log-probability").curve
    radii = torch.tensor(curve.radii, dtype=torch.float32)
    low, high = (
        corrdim.correlation_integral(logs, radii * k, backend="pytorch").numpy() * curve.pairs
        for k in (0.999, 1.001)
    )
    assert np.all((low - 1 <= curve.counts) & (curve.counts <= high + 1))
