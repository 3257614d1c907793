"""Made-up inputs for the tests."""

import json

import numpy as np
from safetensors.numpy import save_file
from scipy.special import softmax
from tokenizers import Tokenizer, decoders, models, pre_tokenizers

PROSE = (
    "Renée walked to the café, where a naïve señor sold crème brûlée for £3.\n"
    "She had not meant to stay, but the rain came on, and the fire was warm.\n\n"
) + "".join(
    f"On day {n * n} the river rose {n % 7} feet, and {n * 37} boats left.\n" for n in range(9)
)


def rows_like_a_model(count, columns, seed=0, dtype=np.float32):
    """Peaked distributions that vary along six hidden directions."""
    random = np.random.default_rng(seed)
    logits = random.normal(size=(count, 6)) @ random.normal(size=(6, columns))
    return softmax(0.7 * logits + 2 * random.normal(size=columns), axis=1).astype(dtype)


def cantor_set(count, seed=0):
    digits = 2 * np.random.default_rng(seed).integers(2, size=(count, 33))
    return (digits * 3.0 ** -np.arange(1, 34)).sum(axis=1, keepdims=True)


def write_llama_config(folder, **changes):
    """A small Llama with grouped heads and no weights, to be loaded with random ones."""
    config = dict(model_type="llama", vocab_size=2500, hidden_size=64, intermediate_size=96)
    config |= dict(num_hidden_layers=2, num_attention_heads=8, num_key_value_heads=2)
    config |= dict(max_position_embeddings=160, initializer_range=0.15, bos_token_id=256)
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "config.json").write_text(json.dumps(config | changes))
    return folder


def write_tiny_gpt2(folder, seed=0, vocabulary=2500):
    """A random two-layer GPT-2 whose tokens are bytes, saved as transformers saves one."""
    random, width, layers, positions = np.random.default_rng(seed), 16, 2, 160
    shapes = {"wte.weight": (vocabulary, width), "wpe.weight": (positions, width)}
    dense = {"attn.c_attn": (1, 3), "attn.c_proj": (1, 1), "mlp.c_fc": (1, 4), "mlp.c_proj": (4, 1)}
    for name in ["ln_f", *(f"h.{i}.ln_{j}" for i in range(layers) for j in (1, 2))]:
        shapes |= {f"{name}.weight": (width,), f"{name}.bias": (width,)}
    for i in range(layers):
        for name, (inputs, outputs) in dense.items():
            shapes[f"h.{i}.{name}.weight"] = (inputs * width, outputs * width)
            shapes[f"h.{i}.{name}.bias"] = (outputs * width,)
    tensors = {
        f"transformer.{name}": np.float32(
            random.normal("ln_" in name and "weight" in name, 0.5 if "wte" in name else 0.2, shape)
        )
        for name, shape in shapes.items()
    }
    folder.mkdir(parents=True, exist_ok=True)
    save_file(tensors, folder / "model.safetensors")
    config = dict(model_type="gpt2", n_embd=width, n_layer=layers, n_head=2, n_positions=positions)
    config |= dict(vocab_size=vocabulary, bos_token_id=256, eos_token_id=256)
    (folder / "config.json").write_text(json.dumps(config))

    alphabet = [*sorted(pre_tokenizers.ByteLevel.alphabet()), "<|endoftext|>"]
    tokenizer = Tokenizer(models.BPE({token: i for i, token in enumerate(alphabet)}, []))
    tokenizer.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
    tokenizer.decoder = decoders.ByteLevel()
    tokenizer.add_special_tokens(["<|endoftext|>"])
    tokenizer.save(str(folder / "tokenizer.json"))
    return folder
