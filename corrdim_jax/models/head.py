"""From final states to bucketed rows, without ever holding a whole row of logits."""

import functools
from typing import Any, NamedTuple

import chex
import jax
import jax.numpy as jnp
from jax import lax
from jaxtyping import Array, Float, Int

from corrdim_jax.geometry import to_buckets
from corrdim_jax.products import product

# Logits for this many tokens stay in the cache between the product and the sums.
TOKENS_PER_CHUNK = 1024


class Rows(NamedTuple):
    """Next-token distributions, and what is known of each from its whole vocabulary."""

    probs: Any
    top_token: Any
    top_probability: Any
    entropy: Any
    surprisal: Any


class _Softmax(NamedTuple):
    """Running sums over part of the vocabulary, of terms exp(logit − peak)."""

    peak: Float[Array, " rows"]
    top_token: Int[Array, " rows"]
    mass: Float[Array, "buckets rows"]
    total: Float[Array, " rows"]
    weighted_logits: Float[Array, " rows"]


def _absorb(state: _Softmax, logits: Float[Array, "chunk rows"], offset: Any) -> _Softmax:
    chunk, buckets = len(logits), len(state.mass)
    peak = jnp.maximum(state.peak, logits.max(axis=0))
    # The first index of the peak, as a float maximum: argmax is not vectorised on a CPU.
    countdown = jnp.arange(chunk, 0, -1, dtype=jnp.float32)[:, None]
    top = chunk - jnp.where(logits == peak, countdown, 0).max(axis=0).astype(jnp.int32)
    terms = jnp.exp(logits - peak)
    shift = state.peak - peak
    shrink = jnp.exp(shift)
    mass = to_buckets(terms, buckets, axis=0)
    return _Softmax(
        peak,
        jnp.where(shift < 0, jnp.int32(offset) + top, state.top_token),
        shrink * state.mass + jnp.pad(mass, ((0, buckets - len(mass)), (0, 0))),
        shrink * state.total + terms.sum(axis=0),
        shrink * (state.weighted_logits + shift * state.total) + (terms * (logits - peak)).sum(0),
    )


@functools.partial(jax.jit, static_argnames="buckets")
def reduce_to_rows(
    hidden: Float[Array, "... d"],
    unembedding: Float[Array, "vocabulary d"],
    targets: Int[Array, "..."],
    buckets: int,
) -> Rows:
    """Applies the output head and the softmax, and sums into `buckets` (at most the vocabulary).

    The leading axes are flattened. Entropy, and the surprisal of `targets`, are in bits.
    """
    chex.assert_shape(targets, hidden.shape[:-1])
    hidden = hidden.reshape(-1, hidden.shape[-1]).astype(unembedding.dtype)
    columns, vocabulary = hidden.T, len(unembedding)
    chunk = min(vocabulary, buckets * max(1, TOKENS_PER_CHUNK // buckets))

    def absorb(state: _Softmax, offset: Any, size: int) -> _Softmax:
        # Tied to the offset, or XLA on a CPU widens the whole of a 16-bit table before the loop.
        table, offset = lax.optimization_barrier((unembedding, offset))
        weights = lax.dynamic_slice_in_dim(table, offset, size)
        return _absorb(state, product("vd,dr->vr", weights, columns), offset)

    zeros = jnp.zeros(len(hidden), jnp.float32)
    mass = jnp.zeros((buckets, len(hidden)), jnp.float32)
    state = _Softmax(zeros - 1e30, zeros.astype(jnp.int32), mass, zeros, zeros)
    chunks, rest = divmod(vocabulary, chunk)
    state = lax.fori_loop(0, chunks, lambda i, state: absorb(state, i * chunk, chunk), state)
    if rest:
        state = absorb(state, chunks * chunk, rest)

    log_total = jnp.log(state.total)
    target_logits = product("rd,rd->r", hidden, unembedding[targets.ravel()])
    return Rows(
        probs=(state.mass / state.total).T,
        top_token=state.top_token,
        top_probability=1 / state.total,
        entropy=(log_total - state.weighted_logits / state.total) / jnp.log(2.0),
        surprisal=(log_total + state.peak - target_logits) / jnp.log(2.0),
    )
