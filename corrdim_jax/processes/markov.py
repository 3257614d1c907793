"""Markov chains of any order, with the distribution that each word was drawn from."""

import functools
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Float, Int, PRNGKeyArray

from corrdim_jax.errors import InputError
from corrdim_jax.inputs.points import SUM_TOLERANCE
from corrdim_jax.processes.checks import checked_steps


class Chain(NamedTuple):
    """A run of a chain: `tokens[t]` was drawn from `probs[t]`."""

    tokens: Int[Array, " steps"]
    probs: Float[Array, "steps vocabulary"]


def markov_chain(key: PRNGKeyArray, steps: int, transitions: Any) -> Chain:
    """Runs a chain, from a context that is drawn uniformly.

    `transitions[a, b]` is the chance of word b after word a. Each further axis adds a word of
    context, oldest first. The table may be traced, and its values are then not checked.
    """
    if not isinstance(transitions, jax.core.Tracer):
        transitions = _checked_values(transitions)
    if len(set(transitions.shape)) != 1 or not transitions.size:
        raise InputError(
            f"transitions has shape {transitions.shape}. Give a square matrix, or more axes of "
            "the same length for a longer context."
        )
    vocabulary = transitions.shape[-1]
    return _run(key, transitions.reshape(-1, vocabulary), checked_steps(key, steps, vocabulary))


def _checked_values(transitions: Any) -> np.ndarray:
    try:
        table = np.array(transitions, np.float64, ndmin=1)
    except (TypeError, ValueError) as error:
        raise InputError(f"transitions cannot be read as an array ({error}).") from error
    sums = table.sum(axis=-1)
    bad = ~(np.abs(sums - 1) <= SUM_TOLERANCE) | (table < 0).any(axis=-1)
    if bad.any():
        context = np.argwhere(bad)[0].tolist()
        raise InputError(
            f"transitions{context or ''} is not a distribution: it sums to "
            f"{sums[*context]:.6g}. Give chances of at least 0 that sum to 1 along the last axis."
        )
    return table / sums[..., None]


@functools.partial(jax.jit, static_argnums=2)
def _run(key: PRNGKeyArray, table: Float[Array, "contexts v"], steps: int) -> Chain:
    contexts, vocabulary = table.shape
    for_start, for_words = jax.random.split(key)
    ends = jnp.cumsum(table, axis=1)

    def step(context: Array, draw: Array) -> tuple[Array, tuple[Array, Array]]:
        token = (ends[context] < (1 - draw) * ends[context, -1]).sum()
        return (context * vocabulary + token) % contexts, (token, context)

    start = jax.random.randint(for_start, (), 0, contexts)
    tokens, visited = jax.lax.scan(step, start, jax.random.uniform(for_words, (steps,)))[1]
    return Chain(tokens, table[visited])
