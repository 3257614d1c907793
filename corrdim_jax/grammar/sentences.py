"""Sampled sentences, with their derivations."""

import dataclasses
from collections.abc import Sequence
from typing import Any

import numpy as np
from jaxtyping import Bool, Float, Int


@dataclasses.dataclass(frozen=True, eq=False)
class Sentences:
    """Sentences of one grammar, one after another with no padding.

    Attributes:
        hidden: N, the grammar's number of hidden symbols.
        observed: T, its number of observed symbols.
        lengths: The number of words in each sentence. A sentence of ℓ words has 2ℓ − 1 nodes.
        tokens: The words.
        labels: The hidden symbols, in preorder: the order of the leftmost derivation.
        branches: For each of those nodes, true if it branches and false if it emits.
        acceptance: For each sentence, the share of proposals that its chain accepted. None for
            the exact samplers.
        redrawn: How many trees grew past 4000 leaves and were drawn again.
    """

    hidden: int
    observed: int
    lengths: Int[np.ndarray, " sentences"]
    tokens: Int[np.ndarray, " words"]
    labels: Int[np.ndarray, " nodes"]
    branches: Bool[np.ndarray, " nodes"]
    acceptance: Float[np.ndarray, " sentences"] | None = None
    redrawn: int = 0

    def __len__(self) -> int:
        return len(self.lengths)

    @property
    def sizes(self) -> Int[np.ndarray, " sentences"]:
        """The number of nodes in each derivation."""
        return 2 * self.lengths - 1

    def split(self) -> list[np.ndarray]:
        """The words of each sentence."""
        return np.split(self.tokens, np.cumsum(self.lengths)[:-1])

    def rules(self) -> Int[np.ndarray, "3 uses"]:
        """The symbols a, b and c of each use of a rule a → b c."""
        steps = np.where(self.branches, 1, -1)
        waiting = np.cumsum(steps) - steps + np.repeat(np.arange(len(self)), self.sizes)
        # A branch's right child is the next node with as many others waiting behind it.
        order = np.argsort(waiting.astype(np.int16), kind="stable")
        places = np.flatnonzero(self.branches[order])
        heads = order[places]
        return self.labels[np.stack([heads, heads + 1, order[places + 1]])].astype(np.int64)


def up_to(sentences: Sentences, most_words: int) -> Sentences:
    """Drops the longer sentences, and counts them as redrawn."""
    kept = sentences.lengths <= most_words
    if kept.all():
        return sentences
    nodes = np.repeat(kept, sentences.sizes)
    return dataclasses.replace(
        sentences,
        lengths=sentences.lengths[kept],
        tokens=sentences.tokens[np.repeat(kept, sentences.lengths)],
        labels=sentences.labels[nodes],
        branches=sentences.branches[nodes],
        acceptance=None if sentences.acceptance is None else sentences.acceptance[kept],
        redrawn=sentences.redrawn + int((~kept).sum()),
    )


def joined(parts: Sequence[Sentences]) -> Sentences:
    if len(parts) == 1:
        return parts[0]
    arrays: dict[str, Any] = {
        name: np.concatenate([getattr(part, name) for part in parts])
        for name, value in vars(parts[0]).items()
        if isinstance(value, np.ndarray)
    }
    return dataclasses.replace(parts[0], redrawn=sum(part.redrawn for part in parts), **arrays)
