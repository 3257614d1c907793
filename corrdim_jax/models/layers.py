"""What every transformer port shares: the stack of blocks, and causal attention."""

import functools
import types
from collections.abc import Callable, Sequence
from typing import Any

import chex
import jax
import jax.numpy as jnp
import numpy as np
from flax import nnx
from jax import lax
from jaxtyping import Array, Float, Int

from corrdim_jax.products import product

QUERY_BLOCK = 128
# Flax's layers ask for keys that zeros do not need, and tracing real ones takes time quadratic in
# the depth.
NO_KEYS: Any = types.SimpleNamespace(params=lambda: None)
ACTIVATIONS: dict[str, Callable[[Array], Array]] = {
    "gelu": functools.partial(jax.nn.gelu, approximate=False),
    "gelu_new": jax.nn.gelu,
    "gelu_fast": jax.nn.gelu,
    "gelu_pytorch_tanh": jax.nn.gelu,
    "relu": jax.nn.relu,
    "silu": jax.nn.silu,
    "swish": jax.nn.silu,
}


class Decoder(nnx.Module):
    """A port. It is built as shapes, from a transformers config, and then given its weights.

    Each block is compiled once for all layers, so compile time does not grow with depth. A scan
    over stacked layers would do that too, but copies each layer's weights on every pass.
    """

    tokens: nnx.Param
    head: nnx.Param | None
    blocks: Any
    final_norm: nnx.Module

    def begin(self, ids: Int[Array, "batch width"]) -> tuple[Array, Sequence[Any]]:
        """The first states, and what each block needs besides them."""
        raise NotImplementedError

    @property
    def unembedding(self) -> Float[Array, "vocabulary d"]:
        return (self.tokens if self.head is None else self.head)[...]

    def hidden(
        self, ids: Int[Array, "batch width"], first: Int[Array, " batch"], keep: int
    ) -> Float[Array, "batch keep d"]:
        """The final states of `keep` positions of each window, from its position `first` on."""
        chex.assert_shape(first, ids.shape[:1])
        x, extras = self.begin(ids)
        for block, extra in zip(self.blocks[:-1], extras, strict=False):
            x = block(x, extra, np.zeros(len(ids), np.int32), ids.shape[1])
        return _apply(self.final_norm, self.blocks[-1](x, extras[-1], first, keep))

    def __call__(self, ids: Int[Array, "batch width"]) -> Float[Array, "batch width vocabulary"]:
        """The logits for the token after each position."""
        hidden = self.hidden(ids, jnp.zeros(len(ids), jnp.int32), ids.shape[1])
        return product("bwd,vd->bwv", hidden, self.unembedding)


@jax.jit
def _apply(layer: Any, x: Array) -> Array:
    return layer(x)


def table(rows: int, columns: int, dtype: Any) -> nnx.Param:
    return nnx.Param(jnp.zeros((rows, columns), dtype))


def kept(x: Float[Array, "batch width d"], first: Int[Array, " batch"], keep: int) -> Array:
    """`keep` positions of each window, from its position `first` on."""
    if keep == x.shape[1]:
        return x
    return jax.vmap(lambda y, start: lax.dynamic_slice_in_dim(y, start, keep))(x, first)


def by_head(
    x: Float[Array, "batch width d"], depth: int
) -> Float[Array, "batch heads width depth"]:
    return x.reshape(*x.shape[:2], -1, depth).swapaxes(1, 2)


def causal_attention(
    queries: Float[Array, "batch heads keep depth"],
    keys: Float[Array, "batch key_heads width depth"],
    values: Float[Array, "batch key_heads width depth"],
    first: Int[Array, " batch"],
) -> Float[Array, "batch keep heads*depth"]:
    """Attention for scaled queries at positions `first`, `first + 1`, ... of their window.

    Consecutive heads share a key head, if there are fewer of those.
    """
    chex.assert_equal_shape([keys, values])
    (batch, heads, keep, depth), (key_heads, width) = queries.shape, keys.shape[1:3]
    blocks = []
    for start in range(0, keep, QUERY_BLOCK):
        stop = min(start + QUERY_BLOCK, keep)
        seen = width - keep + stop  # No query of this block can see a later key.
        grouped = queries[:, :, start:stop].reshape(batch, key_heads, -1, depth)
        scores = product("bhqd,bhkd->bhqk", grouped, keys[:, :, :seen])
        steps = np.tile(np.arange(start, stop, dtype=np.int32), heads // key_heads)
        positions = first[:, None, None, None] + steps[:, None]
        scores = jnp.where(positions >= jnp.arange(seen), scores, -jnp.inf)
        weights = jnp.exp(scores - lax.stop_gradient(scores.max(axis=-1, keepdims=True)))
        mixed = product("bhqk,bhkd->bhqd", weights, values[:, :, :seen])
        blocks.append(
            (mixed / weights.sum(axis=-1, keepdims=True)).reshape(batch, heads, -1, depth)
        )
    return jnp.concatenate(blocks, axis=2).swapaxes(1, 2).reshape(batch, keep, -1)
