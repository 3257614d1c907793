import functools

import jax
import numpy as np
import pytest

import corrdim_jax as cd
from corrdim_jax import InputError
from corrdim_jax.cli.demo import demo_text
from corrdim_jax.models import ports, weights

pytestmark = pytest.mark.slow


def logits_of_transformers(torch, name, ids, dtype="float32"):
    from transformers import AutoModelForCausalLM

    with torch.no_grad():
        model = AutoModelForCausalLM.from_pretrained(name, dtype=dtype).eval()
        return model(torch.tensor(ids, dtype=torch.long)).logits.numpy()


@pytest.mark.parametrize(
    "name",
    [
        "openai-community/gpt2",
        "distilbert/distilgpt2",
        pytest.param("openai-community/gpt2-medium", marks=pytest.mark.books),
    ],
)
def test_all_logits_agree_on_real_weights(torch, name):
    model = cd.LanguageModel(name)
    ids = model.encode(demo_text(), 1024)[None]
    with jax.enable_x64(True):
        shapes = ports.shapes_of(model.config, np.float64)
        exact = np.asarray(
            weights.fill(
                shapes, functools.partial(weights.Stored(model.checkpoint).parameter, shapes)
            )(ids)
        )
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


def test_all_logits_agree_on_smollm2(torch):
    model = cd.load_model("HuggingFaceTB/SmolLM2-135M")
    ids = model.encode(demo_text(), 1024)[None]
    expected = logits_of_transformers(torch, model.name, ids)
    np.testing.assert_allclose(model.network(ids), expected, atol=1e-3, rtol=0)


# Yi-6B's config, but for the width and the depth.
YI = dict(vocab_size=64_000, num_attention_heads=32, num_key_value_heads=4, rope_theta=5e6)
YI |= dict(rms_norm_eps=1e-5, tie_word_embeddings=False, max_position_embeddings=4096)
LLAMA_3 = dict(rope_type="llama3", rope_theta=5e5, factor=8.0, original_max_position_embeddings=64)
LLAMA_3 |= dict(low_freq_factor=1.0, high_freq_factor=4.0)


@pytest.mark.parametrize(
    "options",
    [
        YI,
        {"rope_parameters": LLAMA_3, "tie_word_embeddings": True, "head_dim": 24},
        {"rope_parameters": {"rope_type": "linear", "factor": 3.0, "rope_theta": 100.0}},
        {"attention_bias": True, "mlp_bias": True, "hidden_act": "gelu", "num_key_value_heads": 1},
    ],
)
def test_a_llamas_config_is_obeyed_from_several_files(torch, options, tmp_path):
    from transformers import LlamaConfig, LlamaForCausalLM

    torch.manual_seed(0)
    sizes = dict(vocab_size=99, hidden_size=128, intermediate_size=344, num_hidden_layers=3)
    config = LlamaConfig(**sizes | {"num_attention_heads": 4} | options)
    model = LlamaForCausalLM(config)
    for weight in model.parameters():  # Norms and biases begin too plain to show a mistake.
        weight.data += 0.1 * torch.randn_like(weight)
    model.bfloat16().save_pretrained(tmp_path, max_shard_size="400KB")
    assert len(list(tmp_path.glob("*.safetensors"))) > 1
    ids = np.random.default_rng(0).integers(config.vocab_size, size=(2, 150))
    expected = logits_of_transformers(torch, tmp_path, ids)
    np.testing.assert_allclose(cd.load_model(tmp_path).network(ids), expected, atol=1e-3, rtol=0)


@pytest.mark.parametrize(
    ("depth", "vocabulary", "activation", "dtype"),
    [
        (96, 50_304, "gelu_fast", "float16"),
        (64, 50_304, "gelu", "float32"),
        (80, 50_000, "gelu_new", "float32"),
    ],
)
def test_other_gpt2s_in_pytorchs_own_format(torch, depth, vocabulary, activation, dtype, tmp_path):
    from transformers import GPT2Config, GPT2LMHeadModel

    torch.manual_seed(0)
    sizes = dict(vocab_size=vocabulary, n_embd=2 * depth, n_head=2, n_layer=2, n_inner=8 * depth)
    config = GPT2Config(activation_function=activation, initializer_range=0.1, **sizes)
    config.bos_token_id = config.eos_token_id = 1
    config.save_pretrained(tmp_path)
    tensors = GPT2LMHeadModel(config).to(getattr(torch, dtype)).state_dict()
    torch.save(tensors, tmp_path / "pytorch_model.bin")
    ids = np.random.default_rng(0).integers(vocabulary, size=(1, 150))
    expected = logits_of_transformers(torch, tmp_path, ids)
    np.testing.assert_allclose(cd.load_model(tmp_path).network(ids), expected, atol=1e-3, rtol=0)


def test_pickled_objects_are_not_loaded(torch, tiny_llama, tmp_path):
    tiny_llama.config.save_pretrained(tmp_path)
    torch.save({"weight": InputError("not a tensor")}, tmp_path / "pytorch_model.bin")
    with pytest.raises(InputError, match="more than tensors"):
        cd.load_model(tmp_path)


def test_random_weights_are_drawn_as_transformers_draws_them(torch, tiny_llama, tmp_path):
    from transformers import AutoModelForCausalLM, GPT2Config

    GPT2Config(n_embd=128, n_head=2, n_layer=3).save_pretrained(tmp_path)
    torch.manual_seed(0)
    for model in (cd.load_model(tmp_path, random_weights=True), tiny_llama):
        theirs = dict(AutoModelForCausalLM.from_config(model.config).named_parameters())
        ours = weights.as_tensors(model.network)
        assert ours.keys() == theirs.keys()
        for name, tensor in ours.items():
            expected = theirs[name].detach().numpy()
            assert tensor.std() == pytest.approx(expected.std(), rel=0.1), name
            assert tensor.mean() == pytest.approx(
                expected.mean(), abs=0.2 * float(expected.std())
            ), name


def test_transformers_opens_a_trained_model(torch, tmp_path):
    from transformers import AutoTokenizer

    text = demo_text()
    cd.train(text, tmp_path, steps=20, snapshots=1, context=32, width=32)
    model, tokenizer = cd.load_model(tmp_path), AutoTokenizer.from_pretrained(tmp_path)
    ids = tokenizer(text[:32], return_tensors="np")["input_ids"]
    assert tokenizer.decode(ids[0]) == text[:32]
    expected = logits_of_transformers(torch, tmp_path, ids)
    np.testing.assert_allclose(model.network(ids), expected, atol=1e-4)
