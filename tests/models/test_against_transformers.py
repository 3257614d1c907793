import jax
import numpy as np
import pytest
from flax import nnx

import corrdim_jax as cd
from corrdim_jax.cli.demo import demo_text
from corrdim_jax.models.gpt2 import GPT2

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def torch():
    return pytest.importorskip("torch")


def logits_of_transformers(torch, name, ids, dtype="float32"):
    from transformers import AutoModelForCausalLM

    with torch.no_grad():
        model = AutoModelForCausalLM.from_pretrained(name, dtype=dtype).eval()
        return model(torch.tensor(ids, dtype=torch.long)).logits.numpy()


@pytest.mark.parametrize(
    "name", ["openai-community/gpt2", "distilbert/distilgpt2", "openai-community/gpt2-medium"]
)
def test_all_logits_agree_on_real_weights(torch, name):
    model = cd.LanguageModel(name)
    ids = model.encode(demo_text(), 1024)[None]
    with jax.enable_x64(True):
        abstract = nnx.eval_shape(lambda: GPT2(model.config, np.float64, nnx.Rngs(0)))
        exact = np.asarray(model.checkpoint.fill(abstract)(ids))
    assert np.abs(exact - logits_of_transformers(torch, name, ids, "float64")).max() < 1e-6

    # At a few positions, float32 shifts a whole row of logits by more than 1e-3, in transformers
    # too. Such a shift changes no probability, and float64 above shows that it is rounding.
    errors = np.asarray(model.network(ids)) - logits_of_transformers(torch, name, ids)
    assert np.mean(np.abs(errors).max(axis=-1) < 1e-3) > 0.99
    assert np.abs(errors - errors.mean(axis=-1, keepdims=True)).max() < 1e-3


@pytest.mark.parametrize(
    "options",
    [
        {"activation_function": "gelu", "n_inner": 24, "tie_word_embeddings": False},
        {"activation_function": "relu", "scale_attn_by_inverse_layer_idx": True},
        {"activation_function": "silu", "scale_attn_weights": False, "layer_norm_epsilon": 0.1},
        {"activation_function": "gelu_fast", "reorder_and_upcast_attn": True},
    ],
)
def test_the_config_is_obeyed(torch, options, tmp_path):
    from transformers import GPT2Config, GPT2LMHeadModel

    torch.manual_seed(0)
    sizes = dict(vocab_size=99, n_embd=32, n_layer=3, n_head=4, bos_token_id=0, eos_token_id=0)
    GPT2LMHeadModel(GPT2Config(initializer_range=0.3, **sizes, **options)).save_pretrained(tmp_path)
    ids = np.random.default_rng(0).integers(99, size=(2, 150))
    expected = logits_of_transformers(torch, tmp_path, ids)
    np.testing.assert_allclose(cd.load_model(tmp_path).network(ids), expected, atol=2e-4)
