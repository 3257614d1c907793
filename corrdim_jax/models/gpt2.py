"""GPT-2 in Flax NNX, in every size."""

import functools
from collections.abc import Callable
from typing import Any

import chex
import jax
import jax.numpy as jnp
import numpy as np
from flax import nnx
from jax import lax
from jaxtyping import Array, Float, Int

from corrdim_jax.errors import InputError, one_of
from corrdim_jax.models.layers import causal_attention, linear
from corrdim_jax.products import product

ACTIVATIONS: dict[str, Callable[[Array], Array]] = {
    "gelu": functools.partial(jax.nn.gelu, approximate=False),
    "gelu_new": jax.nn.gelu,
    "gelu_fast": jax.nn.gelu,
    "gelu_pytorch_tanh": jax.nn.gelu,
    "relu": jax.nn.relu,
    "silu": jax.nn.silu,
    "swish": jax.nn.silu,
}


def _layer_norm(config: Any, rngs: nnx.Rngs) -> nnx.LayerNorm:
    return nnx.LayerNorm(
        config.n_embd, epsilon=config.layer_norm_epsilon, use_fast_variance=False, rngs=rngs
    )


class Block(nnx.Module):
    """One layer: attention, then a feed-forward network."""

    def __init__(self, config: Any, dtype: Any, rngs: nnx.Rngs) -> None:
        width, inner = config.n_embd, config.n_inner or 4 * config.n_embd
        self.heads = config.n_head
        self.activation = one_of("activation_function", config.activation_function, ACTIVATIONS)
        self.attention_norm = _layer_norm(config, rngs)
        self.query = linear(width, width, dtype, rngs)
        self.key = linear(width, width, dtype, rngs)
        self.value = linear(width, width, dtype, rngs)
        self.mix = linear(width, width, dtype, rngs)
        self.feed_norm = _layer_norm(config, rngs)
        self.expand = linear(width, inner, dtype, rngs)
        self.contract = linear(inner, width, dtype, rngs)

    # Compiled once for all layers, so compile time does not grow with depth. A scan over stacked
    # layers would do that too, but copies each layer's weights on every pass.
    @functools.partial(jax.jit, static_argnames="keep")
    def __call__(
        self, x: Float[Array, "batch width d"], scale: float, first: Int[Array, " batch"], keep: int
    ) -> Float[Array, "batch keep d"]:
        def by_head(y: Array) -> Array:
            return y.reshape(*y.shape[:2], self.heads, -1).swapaxes(1, 2)

        normed = self.attention_norm(x)
        dtype = self.key.kernel.dtype
        keys, values = (by_head(f(normed)).astype(dtype) for f in (self.key, self.value))
        if keep < x.shape[1]:
            kept = jax.vmap(lambda y, start: lax.dynamic_slice_in_dim(y, start, keep))
            x, normed = kept(x, first), kept(normed, first)
        mixed = causal_attention(by_head(self.query(normed)) * scale, keys, values, first)
        x = x + self.mix(mixed.swapaxes(1, 2).reshape(x.shape))
        return x + self.contract(ACTIVATIONS[self.activation](self.expand(self.feed_norm(x))))


class GPT2(nnx.Module):
    """The network, built from a `transformers.GPT2Config`."""

    def __init__(self, config: Any, dtype: Any, rngs: nnx.Rngs) -> None:
        if getattr(config, "add_cross_attention", False):
            raise InputError("add_cross_attention is not supported. Use a decoder-only model.")

        def table(rows: int, dtype: Any) -> nnx.Param:
            return nnx.Param(0.02 * jax.random.normal(rngs.params(), (rows, config.n_embd), dtype))

        self.tokens = table(config.vocab_size, dtype)
        self.positions = table(config.n_positions, jnp.float32)
        self.blocks = nnx.List(Block(config, dtype, rngs) for _ in range(config.n_layer))
        self.final_norm = _layer_norm(config, rngs)
        self.head = None if config.tie_word_embeddings else table(config.vocab_size, dtype)
        scale = (config.n_embd // config.n_head) ** -0.5 if config.scale_attn_weights else 1.0
        self.scales = tuple(
            scale / (layer + 1 if config.scale_attn_by_inverse_layer_idx else 1)
            for layer in range(config.n_layer)
        )

    @property
    def unembedding(self) -> Float[Array, "vocabulary d"]:
        return (self.tokens if self.head is None else self.head)[...]

    def hidden(
        self, ids: Int[Array, "batch width"], first: Int[Array, " batch"], keep: int
    ) -> Float[Array, "batch keep d"]:
        """The final states of `keep` positions of each window, from its position `first` on."""
        chex.assert_shape(first, ids.shape[:1])
        chex.assert_axis_dimension_lteq(ids, 1, self.positions.shape[0])
        x = _embed(self.tokens[...], self.positions[...], ids)
        for block, scale in zip(self.blocks[:-1], self.scales, strict=False):
            x = block(x, scale, np.zeros(len(ids), np.int32), ids.shape[1])
        return _apply(self.final_norm, self.blocks[-1](x, self.scales[-1], first, keep))

    def __call__(self, ids: Int[Array, "batch width"]) -> Float[Array, "batch width vocabulary"]:
        """The logits for the token after each position."""
        hidden = self.hidden(ids, jnp.zeros(len(ids), jnp.int32), ids.shape[1])
        return product("bwd,vd->bwv", hidden, self.unembedding)

    @staticmethod
    def stored_as(path: tuple[Any, ...]) -> tuple[str, int | None]:
        """A parameter's name in a checkpoint, and which third of that tensor it is, if not all."""
        if len(path) == 1:
            return {"tokens": "wte", "positions": "wpe", "head": "lm_head"}[
                path[0]
            ] + ".weight", None
        kind = "bias" if path[-1] == "bias" else "weight"
        if path[0] == "final_norm":
            return f"ln_f.{kind}", None
        name, third = _BLOCK_TENSORS[path[2]]
        return f"h.{path[1]}.{name}.{kind}", third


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


@jax.jit
def _embed(tokens: Array, positions: Array, ids: Array) -> Array:
    return tokens[ids] + positions[: ids.shape[1]]


@jax.jit
def _apply(layer: Any, x: Array) -> Array:
    return layer(x)
