"""The race in sampling a random grammar, in tokens a second.

Everyone starts from the same log weights, and returns words. The Numba loops, like us, also return
the hidden symbols, and make their tables inside the timed call.
"""

import functools
import importlib.util
import random
import sys
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from scipy.special import logsumexp, softmax

from benchmarks import timing

HIDDEN = 40
DEEP_TEMPERATURE = 1 / np.log(HIDDEN) ** 2  # The transition.
MOST_NODES = 7999  # Of a tree with 4000 leaves.
PCFG_SENTENCES = 500  # It takes a thousand times as long for each.
TRUTH_SENTENCES = 28_000
# Of the total variation between frequencies of words, times the root of the number of words.
# Sampling gives about 2, and the words of P and of W differ by 100 in a thousand sentences.
TOLERANCE = 8

Draw = Callable[[int], np.ndarray]


def _loop_p(rules: Any, emissions: Any, emit: float, sentences: int, seed: int) -> Any:
    """A stack of symbols, and a bisection of cumulative probabilities for each rule."""
    np.random.seed(seed)
    n = len(rules)
    labels = np.empty(40 * sentences + MOST_NODES, np.int16)
    words, stack = np.empty(len(labels), np.int32), np.empty(MOST_NODES + 2, np.int64)
    done = nodes = leaves = 0
    while done < sentences:
        if nodes + MOST_NODES > len(labels):
            labels, words = np.concatenate((labels, labels)), np.concatenate((words, words))
        stack[0], top, node, leaf = 0, 1, nodes, leaves
        while top and node - nodes < MOST_NODES:
            top -= 1
            head = labels[node] = stack[top]
            node += 1
            if np.random.random() < emit:
                words[leaf] = np.searchsorted(emissions[head], np.random.random())
                leaf += 1
            else:
                pair = np.searchsorted(rules[head], np.random.random())
                stack[top], stack[top + 1] = pair % n, pair // n
                top += 2
        if not top:
            done, nodes, leaves = done + 1, node, leaf
    return words[:leaves], labels[:nodes]


def _loop_w(
    rules: Any, leaf_weights: Any, emissions: Any, emit: float, sentences: int, seed: int
) -> Any:
    """For each tree, rescaled float32 sum-product up it, and a draw down it.

    The inner loops are contiguous, and compile to vector instructions.
    """
    np.random.seed(seed)
    n = len(rules)
    labels = np.empty(40 * sentences + MOST_NODES, np.int16)
    words, stack = np.empty(len(labels), np.int32), np.empty(MOST_NODES + 2, np.int64)
    branches, rights = np.empty(MOST_NODES, np.bool_), np.empty(MOST_NODES, np.int64)
    messages, pairs = np.empty((MOST_NODES, n), np.float32), np.empty(n * n, np.float32)
    done = nodes = leaves = 0

    def fill_pairs(node: int) -> None:
        left, right = messages[node + 1], messages[rights[node]]
        for b in range(n):
            share, row = left[b], pairs[b * n : (b + 1) * n]
            for c in range(n):
                row[c] = share * right[c]

    def weight(head: int) -> Any:
        total, row = np.float32(0), rules[head]
        for pair in range(n * n):
            total += row[pair] * pairs[pair]
        return total

    while done < sentences:
        if nodes + MOST_NODES > len(labels):
            labels, words = np.concatenate((labels, labels)), np.concatenate((words, words))
        waiting, size = 1, 0
        while waiting and size < MOST_NODES:
            branches[size] = np.random.random() >= emit
            waiting += 1 if branches[size] else -1
            size += 1
        if waiting:
            continue
        top = 0
        for node in range(size - 1, -1, -1):
            if branches[node]:
                top -= 2
                rights[node] = stack[top]
                fill_pairs(node)
                for head in range(n):
                    messages[node, head] = weight(head)
                scale = np.float32(1) / messages[node].max()
                for head in range(n):
                    messages[node, head] *= scale
            else:
                for head in range(n):
                    messages[node, head] = leaf_weights[head]
            stack[top] = node
            top += 1
        labels[nodes] = 0
        for node in range(size):
            head = labels[nodes + node]
            if branches[node]:
                fill_pairs(node)
                rest, pair = np.random.random() * weight(head), -1
                while rest >= 0 and pair < n * n - 1:
                    pair += 1
                    rest -= rules[head, pair] * pairs[pair]
                labels[nodes + node + 1], labels[nodes + rights[node]] = pair // n, pair % n
            else:
                words[leaves] = np.searchsorted(emissions[head], np.random.random())
                leaves += 1
        done, nodes = done + 1, nodes + size
    return words[:leaves], labels[:nodes]


def _numba(model: str, log_rules: np.ndarray, log_emissions: np.ndarray, emit: float) -> Draw:
    import numba

    loop = numba.njit(_loop_p if model == "P" else _loop_w, fastmath=True, error_model="numpy")
    log_rules = log_rules.reshape(len(log_rules), -1)

    def cumulative(logs: np.ndarray) -> np.ndarray:
        running = softmax(logs, axis=1).cumsum(axis=1)
        return running / running[:, -1:]

    def draw(sentences: int) -> np.ndarray:
        if model == "P":
            tables = [cumulative(log_rules)]
        else:
            logs = log_rules, logsumexp(log_emissions, axis=1)
            tables = [np.exp(x - x.max()).astype(np.float32) for x in logs]
        return loop(*tables, cumulative(log_emissions), emit, sentences, 0)[0]

    return draw


def _pcfg(model: str, log_rules: np.ndarray, log_emissions: np.ndarray, emit: float) -> Draw:
    from nltk import Nonterminal
    from nltk.grammar import ProbabilisticProduction as Rule
    from pcfg import PCFG

    sys.setrecursionlimit(10 * MOST_NODES)
    symbols = [Nonterminal(f"S{a}") for a in range(len(log_rules))]
    rules = [
        Rule(symbols[a], [symbols[b], symbols[c]], prob=(1 - emit) * float(chance))
        for (a, b, c), chance in np.ndenumerate(softmax(log_rules, axis=(1, 2)))
    ] + [
        Rule(symbols[a], [str(word)], prob=emit * float(chance))
        for (a, word), chance in np.ndenumerate(softmax(log_emissions, axis=1))
    ]
    grammar = PCFG(symbols[0], rules)

    def draw(sentences: int) -> np.ndarray:
        random.seed(0)
        return np.array(" ".join(grammar.generate(sentences)).split(), int)

    return draw


def _ours(model: str, log_rules: np.ndarray, log_emissions: np.ndarray, emit: float) -> Draw:
    import jax

    from corrdim_jax import grammar

    weights = grammar.Grammar(log_rules, log_emissions)
    return lambda sentences: grammar.sample(jax.random.key(0), weights, sentences, model).tokens


CONTENDERS = {"ours": _ours, "numba": _numba, "pcfg": _pcfg}
FIELDS = {"P": ("ours", "numba", "pcfg"), "W": ("ours", "numba")}


def prepare(model: str) -> tuple[tuple[np.ndarray, np.ndarray, float], np.ndarray]:
    """The grammar with its emission probability, and the frequencies of its words."""
    import jax

    from corrdim_jax import grammar

    weights = grammar.random_grammar(jax.random.key(1), HIDDEN, DEEP_TEMPERATURE)
    if model == "P":
        frequencies = grammar.closed_forms(weights).surface_frequencies
    else:
        words = grammar.sample(jax.random.key(2), weights, TRUTH_SENTENCES, model).tokens
        frequencies = np.bincount(words, minlength=weights.observed) / len(words)
    return (weights.log_rules, weights.log_emissions, grammar.emission_probability()), frequencies


def check(words: np.ndarray, frequencies: np.ndarray) -> None:
    """The words must be as frequent as the model says, within sampling error."""
    found = np.bincount(words, minlength=len(frequencies)) / len(words)
    distance = np.abs(found - frequencies).sum() / 2
    if not distance < TOLERANCE / np.sqrt(min(len(words), 15 * TRUTH_SENTENCES)):
        raise timing.Disagreement(f"the frequencies of its words are off by {distance:.3g} in all")


def _time(contender: str, model: str, sentences: int, weights: Any, truth: Any) -> dict[str, Any]:
    sentences = min(sentences, PCFG_SENTENCES) if contender == "pcfg" else sentences
    draw = functools.partial(CONTENDERS[contender](model, *weights), sentences)
    try:
        first, words = timing.timed(draw)
        record = timing.best_time(draw, functools.partial(check, frequencies=truth))
    except timing.Disagreement as error:
        return {"disagrees": str(error)}
    return record | {
        "compile_seconds": max(first - record["seconds"], 0),
        "tokens": len(words),
        "tokens_per_second": len(words) / record["seconds"],
        "ns_per_token": 1e9 * record["seconds"] / len(words),
    }


def race(model: str, sentences: int) -> Iterator[dict[str, Any]]:
    """A record for each contender that can sample the model."""
    prepared = timing.in_fresh_process(prepare, model)
    for contender in FIELDS[model]:
        record: dict[str, Any] = {"input": f"grammar {model}", "size": sentences}
        record["contender"] = contender
        if contender != "ours" and not importlib.util.find_spec(contender):
            yield record | {"skipped": f"{contender} is not installed"}
        else:
            yield record | timing.in_fresh_process(_time, contender, model, sentences, *prepared)
