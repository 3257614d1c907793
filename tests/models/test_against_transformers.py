import numpy as np
import pytest

import corrdim_jax as cd
from corrdim_jax.cli.demo import demo_text

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def torch():
    return pytest.importorskip("torch")


def worst_logit_error(torch, name, ids):
    from transformers import AutoModelForCausalLM

    with torch.no_grad():
        theirs = AutoModelForCausalLM.from_pretrained(name, attn_implementation="eager").eval()
        expected = theirs(torch.tensor(ids, dtype=torch.long)).logits.numpy()
    return np.abs(np.asarray(cd.load_model(name).network(ids)) - expected).max()


@pytest.mark.parametrize(
    "name", ["openai-community/gpt2", "distilbert/distilgpt2", "openai-community/gpt2-medium"]
)
def test_all_logits_agree_on_real_weights(torch, name):
    assert (
        worst_logit_error(torch, name, cd.LanguageModel(name).encode(demo_text(), 1024)[None])
        < 1e-3
    )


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
    assert worst_logit_error(torch, tmp_path, ids) < 2e-4
