import shutil

import numpy as np
import pytest
from scipy.special import softmax

import corrdim_jax as cd
from tests.models.test_loading import edit_config

IDS = np.random.default_rng(0).integers(50, size=300)
TABLE = np.random.default_rng(1).normal(size=(50, 50))


def test_a_function_with_masked_tokens():
    table = np.where(np.eye(50), -np.inf, TABLE)
    rows = cd.trajectory(lambda ids: table[ids], IDS)
    expected = softmax(table, axis=1)[IDS[:-1]]
    np.testing.assert_allclose(rows.probs, expected, atol=1e-6)
    assert np.isfinite(rows.entropy).all() and "mean_loss" not in rows.origin


def test_functions_that_differ_have_different_revisions():
    first, same, other = (cd.bridge(lambda ids, k=k: k * TABLE[ids]) for k in (1, 1, 2))
    assert first.revision == same.revision != other.revision


@pytest.mark.parametrize(
    ("function", "cause"),
    [
        (lambda ids: TABLE[ids[:, -1]], "every position"),
        (lambda ids: softmax(TABLE[ids], axis=-1), "gives probabilities"),
        (lambda ids: TABLE[ids] + 0.01 * TABLE[ids[:, -1:]], "not causal"),
        (lambda ids: TABLE[ids] * np.nan, "NaN"),
        (TABLE, "model is a ndarray"),
    ],
)
def test_a_function_that_would_give_wrong_rows(function, cause):
    with pytest.raises(cd.InputError, match=cause):
        cd.trajectory(function, IDS)


def test_text_needs_a_tokenizer(tiny):
    with pytest.raises(cd.InputError, match="no tokenizer"):
        cd.trajectory(tiny.network, "some text")
    bridged = cd.trajectory(cd.bridge(tiny.network, tiny.tokenizer, max_context=160), "some text")
    np.testing.assert_allclose(bridged.probs, cd.trajectory(tiny, "some text").probs, rtol=1e-4)


@pytest.mark.slow
@pytest.mark.parametrize("architecture", ["gpt_neox", "mamba"])
def test_an_architecture_with_no_port(torch, architecture, tmp_path):
    from transformers import AutoConfig, AutoModelForCausalLM

    torch.manual_seed(0)
    sizes = dict(vocab_size=50, hidden_size=32, num_hidden_layers=2, initializer_range=0.3)
    if architecture == "gpt_neox":
        sizes |= dict(num_attention_heads=2, intermediate_size=64, hidden_dropout=0.5)
    module = AutoModelForCausalLM.from_config(AutoConfig.for_model(architecture, **sizes))
    module.save_pretrained(tmp_path)
    in_training = cd.trajectory(module, IDS[:40], context=8, stride=1)
    assert module.training
    with torch.no_grad():
        windows = [torch.tensor(IDS[None, max(at - 8, 0) : at]) for at in range(1, 40)]
        expected = [module.eval()(window).logits[0, -1].softmax(-1) for window in windows]
    for rows in (in_training, cd.trajectory(tmp_path, IDS[:40], context=8, stride=1)):
        np.testing.assert_allclose(rows.probs, expected, atol=1e-5)
    first, same, other = (
        cd.trajectory(tmp_path, IDS[:9], context=8, random_weights=True, seed=seed).probs
        for seed in (1, 1, 2)
    )
    assert np.array_equal(first, same) and not np.allclose(first, other)


@pytest.mark.slow
def test_a_model_that_reads_ahead_is_refused(torch):
    from transformers import BertConfig, BertForMaskedLM

    torch.manual_seed(0)
    sizes = dict(hidden_size=32, num_hidden_layers=2, num_attention_heads=2, intermediate_size=64)
    module = BertForMaskedLM(BertConfig(vocab_size=50, **sizes))
    with pytest.raises(cd.InputError, match="not causal"):
        cd.trajectory(module, IDS)


@pytest.mark.slow
def test_missing_weights_are_not_made_up(torch, tiny_folder, tmp_path):
    folder = shutil.copytree(tiny_folder, tmp_path / "model")
    edit_config(folder, n_layer=3)
    with pytest.raises(cd.InputError, match=r"no tensor transformer\.h\.2"):
        cd.load_model(folder, bridge=True)
