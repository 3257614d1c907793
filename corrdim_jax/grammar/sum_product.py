"""Model W, exactly: sum-product up each tree, then a draw of the labels down it.

A node's message is the weight of all labellings under it, for each label of its own. Messages are
kept as logarithms, the largest 0. Their sums are matrix products wherever nothing underflows.
"""

import dataclasses
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax
from jax.nn import logsumexp
from jaxtyping import Array, Bool, Float, Int

from corrdim_jax.grammar.ensemble import Grammar
from corrdim_jax.grammar.logs import log_normalised, log_sum
from corrdim_jax.grammar.passes import Forest, ascend, at, descend, laid_out, put
from corrdim_jax.grammar.trees import from_preorder
from corrdim_jax.products import product

# The dtype, and whether each term is summed as a logarithm: from the fastest to the one that
# cannot fail.
ARITHMETICS = ((np.float32, False), (np.float64, False), (np.float64, True))


@jax.tree_util.register_dataclass
@dataclasses.dataclass(frozen=True)
class Weights:
    """The normalised rules (as logarithms, if `in_logs`), their log sums, and a leaf's message."""

    rules: Float[Any, "n n n"]
    log_sums: Float[Any, " n"]
    leaf: Float[Any, " n"]
    in_logs: bool = dataclasses.field(metadata={"static": True})


def weigh(grammar: Grammar, leaf: np.ndarray, dtype: Any, in_logs: bool) -> Weights:
    """The weights in one of `ARITHMETICS`, given the log weight of a leaf with each label."""
    rules, log_sums = log_normalised(grammar.log_rules)
    rules, leaf = rules if in_logs else np.exp(rules), leaf - leaf.max()
    return Weights(rules.astype(dtype), log_sums.astype(dtype), leaf.astype(dtype), in_logs)


def _join(
    weights: Weights, left: Float[Array, "k n"], right: Float[Array, "k n"]
) -> Float[Array, "k n"]:
    """ln Σ_bc rules[a, b, c] left[b] right[c]."""
    n = len(weights.leaf)
    if weights.in_logs:
        rules = weights.rules.reshape(n, -1)
        return lax.map(
            lambda pair: logsumexp(rules + (pair[0][:, None] + pair[1]).ravel(), axis=1),
            (left, right),
        )
    # Of the orders of this contraction, the one whose large product is widest is the fastest.
    halfway = product("kb,bp->kp", jnp.exp(left), weights.rules.transpose(1, 2, 0).reshape(n, -1))
    return jnp.log(product("kc,kca->ka", jnp.exp(right), halfway.reshape(-1, n, n)))


def _messages(
    weights: Weights, forest: Forest
) -> tuple[Float[Array, "slots n"], Float[Array, " slots"], Bool[Array, ""]]:
    """Each node's message, the log scale taken out of it, and whether no sum came near zero."""

    def join(start: Array, state: Any) -> Any:
        messages, scales, least = state
        below, heads = forest.children(messages, start), forest.heads(start)
        sums = _join(weights, below[:, 0], below[:, 1])
        new = sums + weights.log_sums
        top = new.max(axis=1)
        least = jnp.minimum(least, sums.min())
        return put(messages, heads, new - top[:, None]), put(scales, heads, top), least

    leaves = jnp.broadcast_to(weights.leaf, (forest.slots, len(weights.leaf)))
    zeros = jnp.zeros(forest.slots, leaves.dtype)
    messages, scales, least = ascend(forest, (leaves, zeros, zeros[0]), join)
    # Above this, all the terms that were flushed to zero are below the sum's rounding.
    limits = jnp.finfo(leaves.dtype)
    enough = np.log(len(weights.leaf) ** 2 * float(limits.tiny) / float(limits.eps))
    return messages, scales, weights.in_logs | (least > enough)


def _pick(shares: Float[Array, "k n"], uniform: Float[Array, " k"]) -> Int[Array, " k"]:
    size = shares.shape[1]
    running = product("kb,cb->ck", shares, jnp.tri(size, dtype=shares.dtype))  # cumsum is slower.
    return jnp.sum(running[:-1] <= uniform * running[-1], axis=0, dtype=np.int32)


def label_by_weight(
    key: Array, weights: Weights, forest: Forest, branches: Bool[Array, " slots"]
) -> tuple[Int[Array, " slots"], Bool[Array, ""]]:
    """Labels drawn from model W, and whether this arithmetic was enough for them."""
    messages, _, trusted = _messages(weights, forest)
    uniforms = jax.random.uniform(key, branches.shape, np.float32)

    def split(start: Array, heads: Array) -> tuple[Array, Array]:
        below, uniform = forest.children(messages, start), forest.children(uniforms, start)
        rules = at(weights.rules, heads)
        if weights.in_logs:
            shares = jax.nn.softmax(below[:, 0] + logsumexp(rules + below[:, 1:], axis=2))
        else:
            below = jnp.exp(below)
            shares = below[:, 0] * product("kbc,kc->kb", rules, below[:, 1])
        left = _pick(shares, uniform[:, 0])
        row = at(weights.rules, (heads, left))
        shares = jax.nn.softmax(row + below[:, 1]) if weights.in_logs else row * below[:, 1]
        return left, _pick(shares, uniform[:, 1])

    return descend(forest, jnp.zeros(forest.slots, np.int32), split), trusted


def log_partition(grammar: Grammar, branches: Any) -> float:
    """ln Z of model W: the weight of all labellings and words of one tree (Eq. 3).

    Args:
        grammar: The weights.
        branches: The tree's nodes in preorder, true for a branch and false for a leaf.
    """
    shapes, leaf = from_preorder(branches), log_sum(grammar.log_emissions)
    with jax.enable_x64(True):
        weights = weigh(grammar, leaf, *ARITHMETICS[-1])
        messages, scales, _ = jax.jit(_messages)(weights, laid_out([shapes], width=1)[0])
    root, taken_out = np.asarray(messages)[0, 0], np.asarray(scales)[shapes.parents].sum()
    return float(root + taken_out + (len(shapes.parents) + 1) * leaf.max())
