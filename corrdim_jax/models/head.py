"""From final states, or from logits, to bucketed rows: a softmax over a chunk at a time."""

import functools
from collections.abc import Callable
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
    word_probs: Any
    log_probs: Any


class _Softmax(NamedTuple):
    """Running sums over part of the vocabulary, of terms exp(logit − peak), and of the logits."""

    peak: Float[Array, " rows"]
    top_token: Int[Array, " rows"]
    mass: Float[Array, "buckets rows"]
    total: Float[Array, " rows"]
    weighted_logits: Float[Array, " rows"]
    logit_sums: Float[Array, "buckets rows"] | None


def _absorb(state: _Softmax, logits: Float[Array, "chunk rows"], offset: Any) -> _Softmax:
    chunk, buckets = len(logits), len(state.mass)

    def bucketed(values: Array) -> Array:
        sums = to_buckets(values, buckets, axis=0)
        return jnp.pad(sums, ((0, buckets - len(sums)), (0, 0)))

    peak = jnp.maximum(state.peak, logits.max(axis=0))
    # The first index of the peak, as a float maximum: argmax is not vectorised on a CPU.
    countdown = jnp.arange(chunk, 0, -1, dtype=jnp.float32)[:, None]
    top = chunk - jnp.where(logits == peak, countdown, 0).max(axis=0).astype(jnp.int32)
    terms = jnp.exp(logits - peak)
    weighted = terms * jnp.maximum(logits - peak, -1e30)  # A masked token's logit is −∞.
    shift = state.peak - peak
    shrink = jnp.exp(shift)
    return _Softmax(
        peak,
        jnp.where(shift < 0, jnp.int32(offset) + top, state.top_token),
        shrink * state.mass + bucketed(terms),
        shrink * state.total + terms.sum(axis=0),
        shrink * (state.weighted_logits + shift * state.total) + weighted.sum(axis=0),
        None if state.logit_sums is None else state.logit_sums + bucketed(logits),
    )


def _reduce(
    logits_from: Callable[[Any, int], Float[Array, "chunk rows"]],
    vocabulary: int,
    target_logits: Float[Array, " rows"],
    word_logits: Float[Array, "rows words"],
    buckets: int,
    logs: bool,
) -> Rows:
    def absorb(state: _Softmax, offset: Any, size: int) -> _Softmax:
        return _absorb(state, logits_from(offset, size), offset)

    zeros = jnp.zeros(len(target_logits), jnp.float32)
    mass = jnp.zeros((buckets, len(zeros)), jnp.float32)
    state = _Softmax(zeros - 1e30, jnp.int32(zeros), mass, zeros, zeros, mass if logs else None)
    chunk = min(vocabulary, buckets * max(1, TOKENS_PER_CHUNK // buckets))
    chunks, rest = divmod(vocabulary, chunk)
    state = lax.fori_loop(0, chunks, lambda i, state: absorb(state, i * chunk, chunk), state)
    if rest:
        state = absorb(state, chunks * chunk, rest)

    log_total = jnp.log(state.total)
    normaliser = (log_total + state.peak)[:, None]
    sizes = to_buckets(jnp.ones(vocabulary, jnp.float32), buckets)
    return Rows(
        probs=(state.mass / state.total).T,
        top_token=state.top_token,
        top_probability=1 / state.total,
        entropy=(log_total - state.weighted_logits / state.total) / jnp.log(2.0),
        surprisal=(normaliser[:, 0] - target_logits) / jnp.log(2.0),
        word_probs=jnp.exp(word_logits - normaliser),
        log_probs=None if state.logit_sums is None else state.logit_sums.T - sizes * normaliser,
    )


@functools.partial(jax.jit, static_argnames=("buckets", "words", "logs"))
def reduce_to_rows(
    hidden: Float[Array, "... d"],
    unembedding: Float[Array, "vocabulary d"],
    targets: Int[Array, "..."],
    buckets: int,
    words: tuple[int, ...] = (),
    logs: bool = False,
) -> Rows:
    """Applies the output head and the softmax, and sums into `buckets` (at most the vocabulary).

    The leading axes are flattened. Entropy, and the surprisal of `targets`, are in bits. It also
    gives the probabilities of the tokens `words` and, if `logs`, the bucketed log-probabilities.
    """
    chex.assert_shape(targets, hidden.shape[:-1])
    hidden = hidden.reshape(-1, hidden.shape[-1]).astype(unembedding.dtype)
    columns = hidden.T

    def logits_from(offset: Any, size: int) -> Array:
        # Tied to the offset, or XLA on a CPU widens the whole of a 16-bit table before the loop.
        table, offset = lax.optimization_barrier((unembedding, offset))
        return product("vd,dr->vr", lax.dynamic_slice_in_dim(table, offset, size), columns)

    of_targets = product("rd,rd->r", hidden, unembedding[targets.ravel()])
    of_words = product("rd,wd->rw", hidden, unembedding[jnp.array(words, jnp.int32)])
    return _reduce(logits_from, len(unembedding), of_targets, of_words, buckets, logs)


@functools.partial(jax.jit, static_argnames=("buckets", "words", "logs"))
def reduce_logits(
    logits: Float[Array, "... vocabulary"],
    targets: Int[Array, "..."],
    buckets: int,
    words: tuple[int, ...] = (),
    logs: bool = False,
) -> Rows:
    """The same, for logits that were made elsewhere."""
    chex.assert_shape(targets, logits.shape[:-1])
    logits = logits.reshape(-1, logits.shape[-1]).astype(jnp.float32)

    def logits_from(offset: Any, size: int) -> Array:
        return lax.dynamic_slice_in_dim(logits, offset, size, axis=1).T

    of_targets = logits[jnp.arange(len(logits)), targets.ravel()]
    of_words = logits[:, jnp.array(words, jnp.int32)]
    return _reduce(logits_from, logits.shape[1], of_targets, of_words, buckets, logs)
