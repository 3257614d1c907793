"""What every transformer port shares: dense layers and causal attention."""

from typing import Any

import chex
import jax.numpy as jnp
from flax import nnx
from jaxtyping import Array, Float, Int

from corrdim_jax.products import precision_for, product, sum_dtype

QUERY_BLOCK = 128


def linear(inputs: int, outputs: int, dtype: Any, rngs: nnx.Rngs) -> nnx.Linear:
    """A dense layer whose weights are held in `dtype` and whose output is at least float32."""
    return nnx.Linear(
        inputs,
        outputs,
        dtype=dtype,
        param_dtype=dtype,
        precision=precision_for(dtype),
        preferred_element_type=sum_dtype(dtype),
        kernel_init=nnx.initializers.normal(0.02),
        rngs=rngs,
    )


def causal_attention(
    queries: Float[Array, "batch heads keep depth"],
    keys: Float[Array, "batch heads width depth"],
    values: Float[Array, "batch heads width depth"],
    first: Int[Array, " batch"],
) -> Float[Array, "batch heads keep depth"]:
    """Attention for scaled queries at positions `first`, `first + 1`, ... of their window."""
    chex.assert_equal_shape([keys, values])
    keep, width = queries.shape[2], keys.shape[2]
    blocks = []
    for start in range(0, keep, QUERY_BLOCK):
        stop = min(start + QUERY_BLOCK, keep)
        seen = width - keep + stop  # No query of this block can see a later key.
        scores = product("bhqd,bhkd->bhqk", queries[:, :, start:stop], keys[:, :, :seen])
        positions = first[:, None, None, None] + jnp.arange(start, stop)[:, None]
        scores = jnp.where(positions >= jnp.arange(seen), scores, -jnp.inf)
        weights = jnp.exp(scores - scores.max(axis=-1, keepdims=True))
        mixed = product("bhqk,bhkd->bhqd", weights, values[:, :, :seen])
        blocks.append(mixed / weights.sum(axis=-1, keepdims=True))
    return jnp.concatenate(blocks, axis=2)
