import collections
import math

import jax
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import logsumexp, softmax

from corrdim_jax import InputError, grammar, streams
from corrdim_jax import grammar_defaults as defaults
from corrdim_jax.grammar.tables import look_up, tabulate
from tests.grammar.enumeration import (
    agreement,
    configurations,
    derivations,
    log_weights,
    p_value,
    rule_nodes,
    shapes,
    tiny_grammar,
)

KEY = jax.random.key(0)
TINY = tiny_grammar(3)
SHORT = 4.0  # A ξ whose sentences are mostly short enough to enumerate.


def draw(weights, model, sentences=28_000, **options):
    return grammar.sample(KEY, weights, sentences, model, xi=SHORT, **options)


@pytest.fixture(scope="module")
def long_sentences():
    return grammar.sample(KEY, TINY, 210_000)


def test_the_law_of_tree_sizes():
    emit, words = grammar.emission_probability(), np.arange(1, 40_000)
    chances = grammar.length_probability(words)
    assert chances[3] == pytest.approx(len(shapes(4)) * emit**4 * (1 - emit) ** 3)
    assert (chances.sum(), chances @ words) == pytest.approx((1, 16.311), rel=3e-5)
    tail = chances[999:4000] * words[999:4000] ** 1.5 * np.exp(words[999:4000] / 1000)
    assert tail.max() / tail.min() < 1.003


def test_sampled_lengths_follow_the_law(long_sentences):
    edges = np.unique(np.geomspace(1, 2000, 40).astype(int)) - 1
    chances = np.add.reduceat(grammar.length_probability(np.arange(1, 4001)), edges)
    seen = np.add.reduceat(np.bincount(long_sentences.lengths - 1, minlength=4000), edges)
    assert p_value(seen, chances / chances.sum()) > 1e-3
    assert len(long_sentences) == 210_000 and long_sentences.lengths.max() <= 4000


def test_trees_of_one_size_are_equally_likely():
    counts = collections.Counter(shape for shape, _, _ in derivations(draw(TINY, "P")))
    assert p_value([counts[shape] for shape in shapes(5)], np.full(14, 1 / 14)) > 1e-3


def test_trees_that_are_too_long_are_drawn_again_and_counted(monkeypatch):
    monkeypatch.setattr(defaults, "MOST_WORDS", 3)
    sentences = draw(TINY, "P")
    kept = grammar.length_probability([1, 2, 3], SHORT)
    assert len(sentences) == 28_000 and agreement(sentences, TINY, "P") > 1e-3
    assert p_value(np.bincount(sentences.lengths)[1:], kept / kept.sum()) > 1e-3
    assert sentences.redrawn == pytest.approx(28_000 * (1 / kept.sum() - 1), rel=0.1)


@pytest.mark.parametrize("model", grammar.MODELS)
def test_frequencies_agree_with_enumeration(model):
    sentences = draw(TINY, model, proposals=300)
    truth = "W" if model == "W-metropolis" else model
    assert agreement(sentences, TINY, truth) > 1e-3
    for other in {"P", "W", "W-normalised-emissions"} - {truth}:
        assert agreement(sentences, TINY, other) < 1e-6


def test_the_acceptance_rate_agrees_with_enumeration():
    sentences = draw(TINY, "W-metropolis", proposals=300)
    target, proposal = (softmax(list(configurations(TINY, x, (1, 0, 0)).values())) for x in "WP")
    flows = np.outer(target, proposal)
    found = sentences.acceptance[sentences.lengths == 2].mean()
    assert found == pytest.approx(np.minimum(flows, flows.T).sum(), abs=0.005)
    assert (sentences.acceptance[sentences.lengths == 1] == 1).all()


@pytest.mark.parametrize("field", [60, 2000])
def test_w_is_exact_where_its_sums_underflow(field):
    # A factor on a symbol as a child, taken back from it as a head, changes no derivation's weight.
    gauge = np.array([0, field])
    rules = TINY.log_rules + gauge[:, None] + gauge - gauge[:, None, None]
    weights = grammar.Grammar(rules, TINY.log_emissions - gauge[:, None])
    assert agreement(draw(weights, "W"), TINY, "W") > 1e-3


def test_rules_in_large_trees_are_drawn_from_their_rows(long_sentences):
    seen = np.bincount(np.ravel_multi_index(long_sentences.rules(), (2, 2, 2))).reshape(2, 4)
    for row, logs in zip(seen, TINY.log_rules, strict=True):
        assert p_value(row, softmax(logs.ravel())) > 1e-3


def test_a_frozen_grammar_gives_the_heaviest_labelling_of_large_trees():
    weights = tiny_grammar(5, spread=1e4)
    rules, emissions = log_weights(weights, "W")
    sentences = grammar.sample(KEY, weights, 1000, "W")
    assert sentences.lengths.max() > 300
    for shape, labels, words in derivations(sentences):
        best = dict.fromkeys(range(len(shape)), emissions.max(1))
        weight = emissions[np.array(labels)[~np.array(shape)], words].sum()
        for a, b, c in rule_nodes(shape):
            best[a] = (rules + best[b][:, None] + best[c]).max((1, 2))
            weight += rules[labels[a], labels[b], labels[c]]
        assert weight == pytest.approx(best[0][0], abs=1e-3)


def test_w_uses_each_rule_as_often_as_the_partition_function_says():
    weights = tiny_grammar(3, spread=0.4)
    sentences = grammar.sample(KEY, weights, 1000, "W")
    trees = [(len(shape), rule_nodes(shape)) for shape, _, _ in derivations(sentences)]

    def log_z(bias):
        rules, total = np.exp(weights.log_rules), 0.0
        rules[0, 0, 1] *= math.exp(bias)
        leaf = np.exp(logsumexp(weights.log_emissions, axis=1))
        for size, triples in trees:
            messages = [leaf] * size
            for a, b, c in triples:
                new = rules @ messages[c] @ messages[b]
                messages[a], total = new / new.sum(), total + math.log(new.sum())
            total += math.log(messages[0][0])
        return total

    low, middle, high = map(log_z, (-0.01, 0, 0.01))
    mean, variance = (high - low) / 0.02, (high + low - 2 * middle) / 0.01**2
    seen = (sentences.rules().T == [0, 0, 1]).all(1).sum()
    assert mean > 300 and abs(seen - mean) < 4 * math.sqrt(variance)


@given(st.lists(st.floats(-800, 800), min_size=7, max_size=7), st.integers(0, 2**32 - 1))
def test_a_draw_inverts_the_cumulative_distribution(logs, bits):
    table, edges = tabulate(np.array([logs])), np.append(0, np.cumsum(softmax(logs)))
    (outcome,) = jax.jit(look_up)(table, np.zeros(1, np.int32), np.array([bits], np.uint32))
    assert edges[outcome] - 1e-9 <= bits / 2**32 <= edges[outcome + 1] + 1e-9
    assert edges[outcome + 1] - edges[outcome] > 0


def test_a_key_fixes_the_sentences_and_the_models_share_their_trees(monkeypatch):
    first = draw(TINY, "W")
    assert (draw(TINY, "P").branches == first.branches).all()
    other = grammar.sample(jax.random.key(1), TINY, 28_000, "W", xi=SHORT)
    assert (other.lengths != first.lengths).any()
    monkeypatch.setattr(streams, "usable_cores", lambda: 3)
    again = grammar.sample(jax.random.PRNGKey(0), TINY, 28_000, "W", xi=SHORT)
    assert derivations(again) == derivations(first)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"sentences": 0}, "sentences=0"),
        ({"sentences": 10**13}, "GB of memory"),
        ({"model": "Q"}, "Choose from: P, W"),
        ({"xi": 1}, "xi=1"),
        ({"proposals": 0}, "proposals=0"),
    ],
)
def test_mistakes(options, message):
    with pytest.raises(InputError, match=message):
        grammar.sample(KEY, TINY, **options)
