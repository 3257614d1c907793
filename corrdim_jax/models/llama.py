"""The Llama architecture in Flax NNX, which is also that of Yi and SmolLM2."""

import functools
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from flax import nnx
from jaxtyping import Array, Float, Int

from corrdim_jax.models.layers import (
    ACTIVATIONS,
    NO_KEYS,
    Decoder,
    by_head,
    causal_attention,
    kept,
    table,
)
from corrdim_jax.products import product, sum_dtype

ROPE_TYPES = ("default", "linear", "llama3")
_TENSORS = {
    "tokens": "model.embed_tokens",
    "head": "lm_head",
    "final_norm": "model.norm",
    "attention_norm": "input_layernorm",
    "query": "self_attn.q_proj",
    "key": "self_attn.k_proj",
    "value": "self_attn.v_proj",
    "mix": "self_attn.o_proj",
    "feed_norm": "post_attention_layernorm",
    "gate": "mlp.gate_proj",
    "expand": "mlp.up_proj",
    "contract": "mlp.down_proj",
}


class Dense(nnx.Module):
    """A linear layer laid out as in the checkpoint, so that loading transposes nothing."""

    def __init__(self, inputs: int, outputs: int, biased: bool, dtype: Any) -> None:
        self.weight = table(outputs, inputs, dtype)
        self.bias = nnx.Param(jnp.zeros(outputs, dtype)) if biased else None

    def __call__(self, x: Float[Array, "batch width inputs"]) -> Array:
        y = product("bwi,oi->bwo", x, self.weight[...])
        return y if self.bias is None else y + self.bias[...]


def _rms_norm(config: Any) -> nnx.RMSNorm:
    return nnx.RMSNorm(config.hidden_size, epsilon=config.rms_norm_eps, rngs=NO_KEYS)


def rope_frequencies(rope: dict[str, Any], depth: int) -> np.ndarray:
    """Radians a position, for each pair of a head's coordinates."""
    frequencies = rope["rope_theta"] ** -(np.arange(0, depth, 2) / depth)
    if rope["rope_type"] == "default":
        return frequencies
    unscaled: Any = 0.0
    if rope["rope_type"] == "llama3":  # Only the pairs that turn slowly are slowed further.
        turns = rope["original_max_position_embeddings"] * frequencies / (2 * np.pi)
        unscaled = np.interp(turns, [rope["low_freq_factor"], rope["high_freq_factor"]], [0, 1])
    return frequencies * (unscaled + (1 - unscaled) / rope["factor"])


def _turned(x: Float[Array, "batch heads width depth"], turns: Array) -> Array:
    """Rotates each coordinate with its partner in the other half of the head."""
    (low, high), (cos, sin) = jnp.split(x, 2, axis=-1), jnp.split(turns[:, None], 2, axis=-1)
    return jnp.concatenate([low * cos - high * sin, high * cos + low * sin], axis=-1)


class Block(nnx.Module):
    """One layer: grouped-query attention, then a gated feed-forward network."""

    def __init__(self, config: Any, dtype: Any) -> None:
        self.depth, self.activation = config.head_dim, config.hidden_act
        width, inner = config.hidden_size, config.intermediate_size
        queries = config.num_attention_heads * self.depth
        keys = config.num_key_value_heads * self.depth
        self.attention_norm = _rms_norm(config)
        self.query = Dense(width, queries, config.attention_bias, dtype)
        self.key = Dense(width, keys, config.attention_bias, dtype)
        self.value = Dense(width, keys, config.attention_bias, dtype)
        self.mix = Dense(queries, width, config.attention_bias, dtype)
        self.feed_norm = _rms_norm(config)
        self.gate = Dense(width, inner, config.mlp_bias, dtype)
        self.expand = Dense(width, inner, config.mlp_bias, dtype)
        self.contract = Dense(inner, width, config.mlp_bias, dtype)

    @functools.partial(jax.jit, static_argnames="keep")
    def __call__(
        self,
        x: Float[Array, "batch width d"],
        turns: Float[Array, "batch width depth"],
        first: Int[Array, " batch"],
        keep: int,
    ) -> Float[Array, "batch keep d"]:
        normed, dtype = self.attention_norm(x), self.key.weight.dtype
        keys = _turned(by_head(self.key(normed), self.depth), turns).astype(dtype)
        values = by_head(self.value(normed), self.depth).astype(dtype)
        x, normed, turns = (kept(y, first, keep) for y in (x, normed, turns))
        queries = _turned(by_head(self.query(normed), self.depth), turns) * self.depth**-0.5
        x = x + self.mix(causal_attention(queries, keys, values, first))
        normed = self.feed_norm(x)
        gates = ACTIVATIONS[self.activation](self.gate(normed))
        return x + self.contract(gates * self.expand(normed))


class Llama(Decoder):
    """The network of a `transformers.LlamaConfig`."""

    def __init__(self, config: Any, dtype: Any) -> None:
        shape = config.vocab_size, config.hidden_size
        self.tokens = table(*shape, dtype)
        self.blocks = nnx.List(Block(config, dtype) for _ in range(config.num_hidden_layers))
        self.final_norm = _rms_norm(config)
        self.head = None if config.tie_word_embeddings else table(*shape, dtype)
        self.frequencies = tuple(rope_frequencies(config.rope_parameters, config.head_dim).tolist())

    def begin(self, ids: Int[Array, "batch width"]) -> tuple[Array, list[Array]]:
        x, turns = _embed(self.tokens[...], ids, self.frequencies)
        return x, [turns] * len(self.blocks)

    @staticmethod
    def lacks(config: Any) -> dict[str, bool]:
        """For each setting that the port may not follow, whether the config asks for that."""
        rope = config.rope_parameters
        return {
            "hidden_act": config.hidden_act not in ACTIVATIONS,
            "rope_parameters": rope["rope_type"] not in ROPE_TYPES
            or rope.get("partial_rotary_factor", 1) != 1,
            "num_key_value_heads": config.num_attention_heads % config.num_key_value_heads > 0,
            "rope_interleaved": getattr(config, "rope_interleaved", False),
            "sliding_window": bool(getattr(config, "sliding_window", None)),
        }

    @staticmethod
    def stored_as(path: tuple[Any, ...]) -> tuple[str, None]:
        """A parameter's name in a checkpoint. None is a part of a larger tensor."""
        kind = "bias" if path[-1] == "bias" else "weight"
        if path[0] == "blocks":
            return f"model.layers.{path[1]}.{_TENSORS[path[2]]}.{kind}", None
        return f"{_TENSORS[path[0]]}.{kind}", None

    def initial_spread(self, path: tuple[Any, ...]) -> float:
        """A matrix's standard deviation before training, over the config's `initializer_range`."""
        return 1.0


@functools.partial(jax.jit, static_argnames="frequencies")
def _embed(tokens: Array, ids: Array, frequencies: tuple[float, ...]) -> tuple[Array, Array]:
    dtype = sum_dtype(tokens.dtype)
    angles = np.outer(np.arange(ids.shape[1]), frequencies)
    turns = np.hstack([np.cos(angles), np.sin(angles)]).astype(dtype)
    return tokens[ids].astype(dtype), jnp.broadcast_to(turns, (len(ids), *turns.shape))
