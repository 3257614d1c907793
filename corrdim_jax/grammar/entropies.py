"""Block entropies, in nats, and Zipf tables."""

from typing import Any, NamedTuple

import numpy as np
from jaxtyping import Float, Int
from scipy.special import digamma

from corrdim_jax.errors import InputError, whole_number
from corrdim_jax.grammar.sentences import Sentences
from corrdim_jax.grammar_defaults import BLOCK_LENGTH, MOST_BLOCK_LENGTH


class BlockEntropies(NamedTuple):
    """By block length k from 1: H(k) in nats a symbol, and the number of blocks behind it.

    A length is `undersampled` if more blocks are possible than were seen. Its entropy is too low.
    """

    entropy: Float[np.ndarray, " k"]
    blocks: Int[np.ndarray, " k"]
    undersampled: np.ndarray


def grassberger(counts: Any) -> float:
    """Grassberger's estimate (1988) of an entropy in nats, from the counts of the outcomes."""
    counts = np.asarray(counts)
    if counts.dtype.kind not in "iu" or (counts < 0).any() or not counts.any():
        raise InputError("An entropy needs counts. Give whole numbers from 0 up, not all zero.")
    counts = counts[counts > 0].astype(np.int64)
    total, signs = counts.sum(), 1 - 2 * (counts & 1)
    return float(np.log(total) - np.sum(counts * (digamma(counts) + signs / (counts + 1))) / total)


def _block_entropies(
    symbols: np.ndarray, lengths: np.ndarray, alphabet: int, block_length: int, kind: str
) -> BlockEntropies:
    """From overlapping blocks that lie inside a sentence."""
    block_length = whole_number("block_length", block_length, 1, MOST_BLOCK_LENGTH)
    if lengths.max() < block_length:
        raise InputError(
            f"The longest of {len(lengths):,} sentences has {lengths.max():,} {kind} symbols, too "
            f"few for block_length={block_length}. Draw more sentences, or lower block_length."
        )
    room = np.repeat(np.cumsum(lengths), lengths) - np.arange(len(symbols))
    codes, entropies, blocks = np.zeros(len(symbols), np.int64), [], []
    for k in range(1, block_length + 1):
        if codes.max() >= 2**62 // alphabet:
            codes = np.unique(codes, return_inverse=True)[1]
        codes = codes[: len(symbols) - k + 1] * alphabet + symbols[k - 1 :]
        inside = codes[room[: len(codes)] >= k]
        entropies.append(grassberger(np.unique(inside, return_counts=True)[1]) / k)
        blocks.append(len(inside))
    undersampled = [alphabet**k > seen for k, seen in enumerate(blocks, 1)]
    return BlockEntropies(np.array(entropies), np.array(blocks), np.array(undersampled))


def hidden_entropies(sentences: Sentences, block_length: int = BLOCK_LENGTH) -> BlockEntropies:
    """H_d(k) for k up to `block_length`, along the leftmost derivation (Eq. 8)."""
    return _block_entropies(
        sentences.labels, sentences.sizes, sentences.hidden, block_length, "hidden"
    )


def surface_entropies(sentences: Sentences, block_length: int = BLOCK_LENGTH) -> BlockEntropies:
    """H_s(k) for k up to `block_length` (Eq. 7)."""
    return _block_entropies(
        sentences.tokens, sentences.lengths, sentences.observed, block_length, "observed"
    )


def differential_entropy(entropy: Float[Any, "... k"]) -> Float[np.ndarray, "... k-1"]:
    """δH(k) = (k + 1) H(k + 1) − k H(k) for k from 1, along the last axis of block entropies."""
    entropy = np.asarray(entropy)
    return np.diff(entropy * np.arange(1, entropy.shape[-1] + 1), axis=-1)


def zipf_tables(sentences: Sentences) -> tuple[Float[np.ndarray, " n"], Float[np.ndarray, " t"]]:
    """The frequencies of the hidden symbols, and of the words, each from the commonest down."""

    def ranked(symbols: np.ndarray, alphabet: int) -> np.ndarray:
        return np.sort(np.bincount(symbols, minlength=alphabet))[::-1] / len(symbols)

    return ranked(sentences.labels, sentences.hidden), ranked(sentences.tokens, sentences.observed)
