import itertools

import jax
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import logsumexp

import corrdim_jax as cd
from corrdim_jax import grammar
from corrdim_jax.grammar.logs import log_product, scaled
from tests.grammar.enumeration import fixture_grammar, p_value, sentence_logs, tiny_grammar

KEY = jax.random.key(0)


def test_the_fixture():
    weights = fixture_grammar()
    chance = np.exp(grammar.sentence_log_probability(weights, [0, 1, 0]))
    assert chance == pytest.approx(0.0074025678, abs=1e-10)
    found = grammar.next_tokens(weights, [[0, 1, 0]])
    expected = [
        [0.6446293433, 0.3553706567, 0],
        [0.2032021234, 0.1827125652, 0.6140853114],
        [0.3601926192, 0.3822472098, 0.2575601710],
        [0.4263840167, 0.3991265637, 0.1744894196],
    ]
    np.testing.assert_allclose(found.rows, expected, rtol=0, atol=1e-10)
    assert list(found.outcomes) == [0, 1, 0, 2] and found.rows[0, 2] == 0


@pytest.mark.parametrize("spread", [1, 3000])
def test_sentences_agree_with_enumeration(spread):
    weights = tiny_grammar(2, spread)
    for words, truth in sentence_logs(weights, grammar.emission_probability(), 4).items():
        assert grammar.sentence_log_probability(weights, words) == pytest.approx(truth, rel=1e-12)


def test_prefixes_agree_with_enumeration():
    weights, xi = tiny_grammar(2), 1.02
    emit, logs = grammar.emission_probability(xi), {}
    for leaves in range(1, 5):
        logs |= sentence_logs(weights, emit, leaves)
    missing = 1 - np.exp(logsumexp(list(logs.values())))
    assert missing < 1e-8
    for prefix in [(), (0,), (1,), (0, 1), (1, 1), (1, 0, 1)]:
        listed = sum(np.exp(log) for words, log in logs.items() if words[: len(prefix)] == prefix)
        found = np.exp(grammar.prefix_log_probability(weights, prefix, xi))
        assert listed < found <= listed + missing + 1e-14


@pytest.mark.parametrize("spread", [1, 100, 3000])
def test_a_long_unlikely_prefix_is_the_sum_of_its_continuations(spread):
    weights = tiny_grammar(4, spread, hidden=3)
    words = list(np.random.default_rng(0).integers(2, size=60))
    parts = [grammar.prefix_log_probability(weights, [*words, word]) for word in (0, 1)]
    parts.append(grammar.sentence_log_probability(weights, words))
    whole = grammar.prefix_log_probability(weights, words)
    assert logsumexp(parts) == pytest.approx(whole, rel=1e-12)
    row = grammar.next_tokens(weights, [words]).rows[-1]
    np.testing.assert_allclose(row, np.exp(np.array(parts) - whole), rtol=1e-8, atol=1e-140)


def test_a_sentence_far_below_the_smallest_float():
    weights = grammar.Grammar(np.zeros((2, 2, 2)), np.zeros((2, 1000)))
    truth = np.log(grammar.length_probability(200)) - 200 * np.log(1000)
    assert grammar.sentence_log_probability(weights, [7] * 200) == pytest.approx(truth, rel=1e-12)


@given(st.integers(0, 2**32), st.sampled_from([1, 100, 1e4]))
def test_products_of_logarithms_keep_every_entry(seed, spread):
    random = np.random.default_rng(seed)
    left, right = (spread * random.normal(size=shape) for shape in [(2, 3, 4), (2, 4, 5)])
    truth = logsumexp(left[..., None] + right[:, None], axis=2)
    np.testing.assert_allclose(log_product(left, scaled(right, -2)), truth, atol=1e-10)


def test_the_sampler_draws_sentences_with_these_probabilities():
    weights = tiny_grammar(2)
    seen = [tuple(x.tolist()) for x in grammar.sample(KEY, weights, 28_000, xi=4).split()]
    listed = [x for size in range(1, 5) for x in itertools.product((0, 1), repeat=size)]
    chances = [np.exp(grammar.sentence_log_probability(weights, x, 4)) for x in listed]
    counts = [seen.count(x) for x in listed]
    assert p_value([*counts, len(seen) - sum(counts)], [*chances, 1 - sum(chances)]) > 1e-3


def test_rows_go_into_a_measurement_and_long_prefixes_are_counted():
    weights = grammar.random_grammar(KEY, 10, 0.05)
    sentences = grammar.sample(KEY, weights, 200)
    found = grammar.next_tokens(weights, sentences, longest=20)
    assert found.left_out == np.maximum(sentences.lengths - 20, 0).sum() > 0
    assert len(found.rows) + found.left_out == len(grammar.token_ids(sentences))
    result = cd.measure(found.rows, eta=None, progress=False)
    assert result.points == len(found.rows) and result.curve.duplicates >= 200 * 199 // 2


@pytest.mark.parametrize("words", [[0, 2], [-1], [0.5], [[0]], "ab", [0] * 2000])
def test_mistakes(words):
    with pytest.raises(cd.InputError, match="Give"):
        grammar.prefix_log_probability(fixture_grammar(), words)
