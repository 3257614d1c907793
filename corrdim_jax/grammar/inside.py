"""Model P's probabilities of sentences and of prefixes, and its next-token distributions.

Everything is a float64 logarithm, so neither a cold grammar nor a long sentence underflows. A
sentence of ℓ words takes O(ℓ³N² + ℓ²N³) time.
"""

import math
from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np
from jaxtyping import Float, Int

from corrdim_jax.errors import InputError, whole_number
from corrdim_jax.grammar.ensemble import Grammar
from corrdim_jax.grammar.logs import log_normalised, log_product, log_sum, scaled
from corrdim_jax.grammar.sentences import Sentences
from corrdim_jax.grammar.trees import emission_probability
from corrdim_jax.grammar_defaults import LONGEST_PREFIX, MOST_PREFIX, XI
from corrdim_jax.limits import require_memory

DOUBLINGS = 12  # Left spines of up to 4096 nodes. Each further node is less likely than a half.


class NextTokens(NamedTuple):
    """Exact next-token distributions over the T words and, last, the end of the sentence.

    Attributes:
        rows: One for each word of each sentence, and one for its end.
        outcomes: What came next in fact: a word, or T for the end.
        left_out: The number of rows that were not made, since their prefixes were too long.
    """

    rows: Float[np.ndarray, "rows t+1"]
    outcomes: Int[np.ndarray, " rows"]
    left_out: int


def _pairs(left: Float[np.ndarray, "s k n"], right: Float[np.ndarray, "s k n"]) -> np.ndarray:
    """ln Σ_k left[k, b] right[k, c], with b and c on one axis."""
    # One factor falls along k as the other rises, so one of them takes the scale of both.
    scale = right.max(2, keepdims=True)
    left = np.ascontiguousarray((left + scale).swapaxes(1, 2))
    return log_product(left, scaled(right - scale, -2)).reshape(len(left), -1)


class _Parser:
    def __init__(self, grammar: Grammar, xi: float) -> None:
        emit, normalised, n = emission_probability(xi), grammar.normalised(), grammar.hidden
        rules = normalised.log_rules + math.log1p(-emit)
        self.emissions = scaled(normalised.log_emissions + math.log(emit), -2)
        self.to_head = scaled(np.ascontiguousarray(rules.reshape(n, -1).T), -2)
        self.to_right = scaled(rules.reshape(-1, n), -2)
        # The chance that b lies on the left spine under a: L + L² + ..., summed by doubling.
        spine = power = log_sum(rules)
        for _ in range(DOUBLINGS):
            spine = np.logaddexp(spine, log_product(power, scaled(spine, -2)))
            power = log_product(power, scaled(power, -2))
        self.spine = scaled(spine, -2)

    def inside(self, words: np.ndarray) -> Float[np.ndarray, "l+1 l+1 n"]:
        """Entry [j, w, a] is ln P(a yields the w words before position j)."""
        size, n = len(words), len(self.spine.logs)
        require_memory(
            64 * (size + 1) * n * max(size, n), f"A parse of {size:,} words", remedy="Cut it."
        )
        by_start, by_end = np.full((2, size + 1, size + 1, n), -np.inf)
        for width in range(1, size + 1):
            spans = size - width + 1
            if width == 1:
                chances = self.emissions.logs.T[words]
            else:
                pairs = _pairs(by_start[:spans, 1:width], by_end[width:, width - 1 : 0 : -1])
                chances = log_product(pairs, self.to_head)
            by_start[:spans, width] = by_end[width:, width] = chances
        return by_end

    def continuations(self, words: np.ndarray) -> Float[np.ndarray, "l+1 t+1"]:
        """Row j is ln P(a sentence starts with j of these words, and then each outcome)."""
        inside = self.inside(words)
        # Entry [j, a] is the expected number of nodes a that start just after those j words.
        starting = np.empty((len(words) + 1, inside.shape[2]))
        starting[0] = self.spine.logs[0]
        starting[0, 0] = np.logaddexp(starting[0, 0], 0)
        for j in range(1, len(words) + 1):
            pairs = _pairs(starting[None, :j], inside[None, j, j:0:-1])
            right = log_product(pairs, self.to_right)
            starting[j] = np.logaddexp(right, log_product(right, self.spine))[0]
        ends = np.diagonal(inside[:, :, 0])
        return np.column_stack([log_product(starting, self.emissions), ends])


def _checked_words(sentence: Any, observed: int, most: float = math.inf) -> np.ndarray:
    try:
        words = np.asarray(sentence)
    except ValueError:  # Several sentences, of unequal lengths.
        words = np.asarray(None)
    is_whole = words.ndim == 1 and (words.dtype.kind in "iu" or not words.size)
    if not is_whole or ((words < 0) | (words >= observed)).any():
        raise InputError(
            f"{sentence!r:.40} is no sentence of this grammar. Give a list of whole numbers from 0 "
            f"to {observed - 1:,}."
        )
    if len(words) > most:
        raise InputError(
            f"{len(words):,} words are past the limit of {most:,}: the time grows as the cube of "
            "the length. Give fewer."
        )
    return words.astype(np.int64)


def sentence_log_probability(grammar: Grammar, words: Any, xi: float = XI) -> float:
    """ln P(model P yields exactly these words), over all their derivations."""
    words = _checked_words(words, grammar.observed, MOST_PREFIX)
    return float(_Parser(grammar, xi).inside(words)[-1, -1, 0])


def prefix_log_probability(grammar: Grammar, words: Any, xi: float = XI) -> float:
    """ln P(a sentence of model P starts with these words, or is them)."""
    words = _checked_words(words, grammar.observed, MOST_PREFIX)
    return float(log_sum(_Parser(grammar, xi).continuations(words)[-1]))


def next_tokens(
    grammar: Grammar,
    sentences: Sentences | Iterable[Any],
    *,
    xi: float = XI,
    longest: int = LONGEST_PREFIX,
) -> NextTokens:
    """Model P's distribution of what follows each prefix, for `cd.measure(rows, eta=None)`.

    Args:
        grammar: The weights, which are normalised here.
        sentences: A sample, or a list of lists of words.
        xi: ξ, as in `sample`.
        longest: Prefixes of more words give no row, and are counted in `left_out`.
    """
    longest = whole_number("longest", longest, 0, MOST_PREFIX)
    given = sentences.split() if isinstance(sentences, Sentences) else sentences
    ended = [np.append(_checked_words(x, grammar.observed), grammar.observed) for x in given]
    if not ended:
        raise InputError("There are no sentences to read. Give at least one.")
    kept = [outcomes[: longest + 1] for outcomes in ended]
    count = sum(map(len, kept))
    require_memory(
        40 * count * (grammar.observed + 1), f"{count:,} rows", remedy="Give fewer sentences."
    )
    parser = _Parser(grammar, xi)
    logs = np.concatenate([parser.continuations(outcomes[:-1]) for outcomes in kept])
    rows = np.exp(log_normalised(logs - logs.max(1, keepdims=True))[0])
    return NextTokens(rows, np.concatenate(kept), sum(map(len, ended)) - count)
