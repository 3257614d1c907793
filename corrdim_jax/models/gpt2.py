"""GPT-2 in Flax NNX, in every size."""

import functools
import math
from typing import Any

import chex
import jax
import jax.numpy as jnp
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
from corrdim_jax.products import precision_for, sum_dtype

_TABLES = {"tokens": "transformer.wte", "positions": "transformer.wpe", "head": "lm_head"}
_BLOCK_TENSORS = {
    "attention_norm": ("ln_1", None),
    "query": ("attn.c_attn", 0),
    "key": ("attn.c_attn", 1),
    "value": ("attn.c_attn", 2),
    "mix": ("attn.c_proj", None),
    "feed_norm": ("ln_2", None),
    "expand": ("mlp.c_fc", None),
    "contract": ("mlp.c_proj", None),
}


def _layer_norm(config: Any) -> nnx.LayerNorm:
    return nnx.LayerNorm(
        config.n_embd, epsilon=config.layer_norm_epsilon, use_fast_variance=False, rngs=NO_KEYS
    )


class Block(nnx.Module):
    """One layer: attention, then a feed-forward network."""

    def __init__(self, config: Any, dtype: Any) -> None:
        linear = functools.partial(
            nnx.Linear,
            dtype=dtype,
            param_dtype=dtype,
            precision=precision_for(dtype),
            preferred_element_type=sum_dtype(dtype),
            kernel_init=nnx.initializers.zeros,
            rngs=NO_KEYS,
        )
        width, inner = config.n_embd, config.n_inner or 4 * config.n_embd
        self.depth, self.activation = width // config.n_head, config.activation_function
        self.attention_norm = _layer_norm(config)
        self.query = linear(width, width)
        self.key = linear(width, width)
        self.value = linear(width, width)
        self.mix = linear(width, width)
        self.feed_norm = _layer_norm(config)
        self.expand = linear(width, inner)
        self.contract = linear(inner, width)

    @functools.partial(jax.jit, static_argnames="keep")
    def __call__(
        self, x: Float[Array, "batch width d"], scale: float, first: Int[Array, " batch"], keep: int
    ) -> Float[Array, "batch keep d"]:
        normed, dtype = self.attention_norm(x), self.key.kernel.dtype
        keys, values = (
            by_head(f(normed), self.depth).astype(dtype) for f in (self.key, self.value)
        )
        queries = by_head(self.query(kept(normed, first, keep)), self.depth) * scale
        x = kept(x, first, keep) + self.mix(causal_attention(queries, keys, values, first))
        return x + self.contract(ACTIVATIONS[self.activation](self.expand(self.feed_norm(x))))


class GPT2(Decoder):
    """The network of a `transformers.GPT2Config`."""

    def __init__(self, config: Any, dtype: Any) -> None:
        width = config.n_embd
        self.tokens = table(config.vocab_size, width, dtype)
        self.positions = table(config.n_positions, width, jnp.float32)
        self.blocks = nnx.List(Block(config, dtype) for _ in range(config.n_layer))
        self.final_norm = _layer_norm(config)
        self.head = None if config.tie_word_embeddings else table(config.vocab_size, width, dtype)
        scale = (width // config.n_head) ** -0.5 if config.scale_attn_weights else 1.0
        self.scales = tuple(
            scale / (layer + 1 if config.scale_attn_by_inverse_layer_idx else 1)
            for layer in range(config.n_layer)
        )

    def begin(self, ids: Int[Array, "batch width"]) -> tuple[Array, tuple[float, ...]]:
        chex.assert_axis_dimension_lteq(ids, 1, self.positions.shape[0])
        return _embed(self.tokens[...], self.positions[...], ids), self.scales

    @staticmethod
    def lacks(config: Any) -> dict[str, bool]:
        """For each setting that the port may not follow, whether the config asks for that."""
        return {
            "activation_function": config.activation_function not in ACTIVATIONS,
            "add_cross_attention": getattr(config, "add_cross_attention", False),
        }

    @staticmethod
    def stored_as(path: tuple[Any, ...]) -> tuple[str, int | None]:
        """A parameter's name in a checkpoint, and which third of that tensor it is, if not all."""
        if len(path) == 1:
            return f"{_TABLES[path[0]]}.weight", None
        kind = "bias" if path[-1] == "bias" else "weight"
        if path[0] == "final_norm":
            return f"transformer.ln_f.{kind}", None
        name, third = _BLOCK_TENSORS[path[2]]
        return f"transformer.h.{path[1]}.{name}.{kind}", third

    def initial_spread(self, path: tuple[Any, ...]) -> float:
        """A matrix's standard deviation before training, over the config's `initializer_range`."""
        return 1 / math.sqrt(2 * len(self.blocks)) if {"mix", "contract"} & set(path) else 1.0


@jax.jit
def _embed(tokens: Array, positions: Array, ids: Array) -> Array:
    return tokens[ids] + positions[: ids.shape[1]]
