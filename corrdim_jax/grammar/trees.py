"""The shapes of derivations, which do not depend on the grammar.

A forest lists its nodes breadth first: the roots, then the two children of each branching node in
turn. So a list of coin tosses is a forest, and nothing is padded to the largest tree.
"""

import math
from typing import Any, NamedTuple

import jax
import numpy as np
from jaxtyping import Array, Bool, Int
from scipy.special import gammaln

from corrdim_jax.errors import InputError
from corrdim_jax.grammar.checks import checked_xi
from corrdim_jax.grammar.compiling import compiled
from corrdim_jax.grammar_defaults import XI

LEAST_SLOTS = 2**14


class Shapes(NamedTuple):
    """A forest. Branch k is node `parents[k]`, and its children are `trees + 2k` and the next."""

    trees: int
    parents: Int[np.ndarray, " branches"]
    levels: list[int]  # The first branch at each depth, then the number of branches.

    @property
    def nodes(self) -> int:
        return self.trees + 2 * len(self.parents)


def emission_probability(xi: float = XI) -> float:
    """p, the chance that a node emits a word. Sentences past ξ words are exponentially rare."""
    return 0.5 + 0.5 / math.sqrt(checked_xi(xi))


def length_probability(words: Any, xi: float = XI) -> np.ndarray:
    """The chance that a tree has this many leaves: Catalan(ℓ − 1) p^ℓ (1 − p)^(ℓ − 1)."""
    words, emit = np.asarray(words), emission_probability(xi)
    if words.dtype.kind not in "iu" or (words < 1).any():
        raise InputError("A sentence has a whole number of words. Give lengths from 1 up.")
    words = words.astype(np.float64)
    catalan = gammaln(2 * words - 1) - gammaln(words) - gammaln(words + 1)
    return np.exp(catalan + words * math.log(emit) + (words - 1) * math.log1p(-emit))


def slots_for(nodes: float) -> int:
    """Room for this many nodes, from few enough sizes that kernels rarely compile."""
    return max(LEAST_SLOTS, 1 << math.ceil(math.log2(nodes)))


def _tosses(count: int, key: Array, turn: int, threshold: np.uint32) -> Bool[Array, " count"]:
    return jax.random.bits(jax.random.fold_in(key, turn), (count,), np.uint32) < threshold


def _shapes(trees: int, branching: Bool[np.ndarray, " nodes"]) -> Shapes | None:
    """The forest that these tosses begin with, or None if they end before it does."""
    parents, levels = np.flatnonzero(branching), [0]
    while (born := trees + 2 * levels[-1]) <= len(branching):
        branches = int(parents.searchsorted(born))
        if branches == levels[-1]:
            return Shapes(trees, parents[:branches], levels)
        levels.append(branches)
    return None


def grow(key: Array, trees: int, xi: float) -> Shapes:
    """Draws independent trees, of any size. Each has √ξ nodes on average."""
    threshold = np.uint32(round((1 - emission_probability(xi)) * 2**32))
    count = slots_for(trees * math.sqrt(xi))
    toss = compiled(_tosses, count)
    tosses = np.asarray(toss(key, 0, threshold))
    while (shapes := _shapes(trees, tosses)) is None:
        tosses = np.append(tosses, toss(key, len(tosses) // count, threshold))
    return shapes


def from_preorder(branches: Any) -> Shapes:
    """The one tree whose nodes, in preorder, branch where `branches` is true."""
    branches = np.asarray(branches, bool).ravel()
    depths, waiting = [], [0]
    for branch in branches:
        if not waiting:
            break
        depths.append(waiting.pop())
        waiting += [depths[-1] + 1] * 2 if branch else []
    whole = not waiting and len(depths) == len(branches)
    shapes = _shapes(1, branches[np.argsort(depths, kind="stable")]) if whole else None
    if shapes is None:
        raise InputError(
            f"These {len(branches):,} nodes are not one binary tree. List them in preorder, with "
            "true for a branch and false for a leaf, as in [1, 0, 0]."
        )
    return shapes
