"""Model P's labels, and the paper's Metropolis-Hastings chain, which proposes them."""

from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax
from jaxtyping import Array, Bool, Float, Int

from corrdim_jax.grammar.passes import MOST_TREES, Forest, at, descend
from corrdim_jax.grammar.tables import Table, look_up


class Chain(NamedTuple):
    """What a chain needs: the rules, each symbol's ln Σ_t O[a, t], and its length."""

    rules: Table
    log_emission_sums: Float[Any, " n"]
    proposals: np.int32


def label_from_root(
    key: Array, rules: Table, forest: Forest, branches: Bool[Array, " slots"]
) -> tuple[Int[Array, " slots"], None]:
    """Each branch draws its children from its own row of rules."""
    hidden = np.int32(len(rules.log_sums))
    bits = jax.random.bits(key, (len(branches) // 2,), np.uint32)

    def split(start: Array, heads: Array) -> tuple[Array, Array]:
        pair = look_up(rules, heads, lax.dynamic_slice_in_dim(bits, start, forest.width))
        return lax.div(pair, hidden), lax.rem(pair, hidden)

    return descend(forest, jnp.zeros(forest.slots, np.int32), split), None


def label_by_chain(
    key: Array, chain: Chain, forest: Forest, branches: Bool[Array, " slots"]
) -> tuple[Int[Array, " slots"], Int[Array, " trees"]]:
    """The last state of one chain for each tree, and how many proposals each accepted.

    A chain starts from a sample of P. Of W over P, only the sums of the rows are left.
    """
    slots = jnp.arange(forest.slots, dtype=np.int32)
    owners = descend(forest, slots, lambda _, owner: (owner, owner))
    owners = jnp.where(slots < forest.nodes, owners, MOST_TREES)

    def log_ratios(labels: Array) -> Array:
        return jnp.where(
            branches, at(chain.rules.log_sums, labels), at(chain.log_emission_sums, labels)
        )

    def step(turn: Array, state: tuple[Array, Array]) -> tuple[Array, Array]:
        labels, accepted = state
        proposal_key, verdict_key = jax.random.split(jax.random.fold_in(key, turn))
        proposed, _ = label_from_root(proposal_key, chain.rules, forest, branches)
        gain = jax.ops.segment_sum(log_ratios(proposed) - log_ratios(labels), owners, MOST_TREES)
        accept = (turn == 0) | (
            jax.random.uniform(verdict_key, gain.shape, np.float32) < jnp.exp(gain)
        )
        return jnp.where(accept[owners], proposed, labels), accepted + (accept & (turn > 0))

    start = jnp.zeros_like(slots), jnp.zeros(MOST_TREES, np.int32)
    return lax.fori_loop(np.int32(0), chain.proposals + 1, step, start)
