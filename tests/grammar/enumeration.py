"""Independent truth: every tree, labelling and word of a tiny grammar, one at a time."""

import collections
import functools
import itertools

import numpy as np
from scipy.special import logsumexp, softmax
from scipy.stats import chisquare

from corrdim_jax import grammar


def fixture_grammar():
    (a, b, c), (head, word) = np.indices((3, 3, 3)), np.indices((3, 2))
    return grammar.Grammar(np.sin(1 + a + 2 * b + 4 * c), np.cos(1 + 2 * head + 3 * word))


def tiny_grammar(seed, spread=1.0, hidden=2, observed=2):
    random = np.random.default_rng(seed)
    shapes = (hidden,) * 3, (hidden, observed)
    return grammar.Grammar(*(spread * random.normal(size=shape) for shape in shapes))


def log_weights(weights, model):
    rules, emissions = weights.log_rules, weights.log_emissions
    if model == "P":
        rules = rules - logsumexp(rules, axis=(1, 2), keepdims=True)
    if model in ("P", "W-normalised-emissions"):
        emissions = emissions - logsumexp(emissions, axis=1, keepdims=True)
    return rules, emissions


@functools.cache
def shapes(leaves):
    """Every binary tree, in preorder."""
    if leaves == 1:
        return [(0,)]
    return [
        (1, *left, *right)
        for split in range(1, leaves)
        for left in shapes(split)
        for right in shapes(leaves - split)
    ]


def rule_nodes(shape):
    """The places of the head and the children of each branch, after those under it."""
    found = []

    def walk(node):
        if not shape[node]:
            return node + 1
        right = walk(node + 1)
        end = walk(right)
        found.append((node, node + 1, right))
        return end

    assert walk(0) == len(shape)
    return found


def configurations(weights, model, shape):
    """The log weight of each (labels, words) on one tree."""
    rules, emissions = log_weights(weights, model)
    triples, leaves = rule_nodes(shape), [i for i, branch in enumerate(shape) if not branch]
    found = {}
    for rest in itertools.product(range(weights.hidden), repeat=len(shape) - 1):
        labels = (0, *rest)
        deep = sum(rules[labels[a], labels[b], labels[c]] for a, b, c in triples)
        for words in itertools.product(range(weights.observed), repeat=len(leaves)):
            pairs = zip(leaves, words, strict=True)
            found[labels, words] = deep + sum(emissions[labels[i], word] for i, word in pairs)
    return found


def sentence_logs(weights, emit, leaves):
    """Model P's log probability of each sentence of one length."""
    terms = collections.defaultdict(list)
    for shape in shapes(leaves):
        for (_, words), weight in configurations(weights, "P", shape).items():
            terms[words].append(weight)
    tree = leaves * np.log(emit) + (leaves - 1) * np.log(1 - emit)
    return {words: tree + logsumexp(logs) for words, logs in terms.items()}


def derivations(sentences):
    """(shape, labels, words) for each sentence."""
    cuts = np.cumsum(sentences.sizes)[:-1]
    parts = np.split(sentences.branches, cuts), np.split(sentences.labels, cuts), sentences.split()
    return [tuple(tuple(x.tolist()) for x in one) for one in zip(*parts, strict=True)]


def p_value(seen, chances):
    """Of a χ² test, with the outcomes that are expected under 5 times pooled with the rarest."""
    order = np.argsort(chances)
    seen, expected = np.asarray(seen)[order], np.asarray(chances)[order] * np.sum(seen)
    rare = np.sum(expected < 5) + 1
    assert rare < len(seen), "too few outcomes are left to test"
    pooled = [np.append(x[rare:], x[:rare].sum()) for x in (seen, expected)]
    return chisquare(*pooled).pvalue


def agreement(sentences, weights, model, most_leaves=3):
    """The p-value of the derivations of 2 to `most_leaves` words, given their shapes' counts."""
    counts = collections.Counter(derivations(sentences))
    seen, chances = [], []
    for shape in itertools.chain(*map(shapes, range(2, most_leaves + 1))):
        logs = configurations(weights, model, shape)
        own = [counts[shape, *configuration] for configuration in logs]
        seen += own
        chances += list(sum(own) * softmax(list(logs.values())))
    return p_value(seen, np.array(chances) / sum(seen))


def by_hand(hidden, observed, *trees):
    """Sentences from (shape, labels, words) triples."""
    shape, labels, words = (np.concatenate(part) for part in zip(*trees, strict=True))
    lengths = np.array([len(tree[2]) for tree in trees])
    return grammar.Sentences(hidden, observed, lengths, words, labels, shape.astype(bool))
