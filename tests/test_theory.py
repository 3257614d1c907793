"""The theorems of arXiv 2405.06321, on chains so small that every text can be listed.

A state x is a distribution over whole continuations, and p = φ(x) that of their first word. The
distortion of φ is the distance between two states over that between their first words.
"""

import jax
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import corrdim_jax as cd
from corrdim_jax import processes

SEEDS = st.integers(0, 2**32 - 1)


def texts(first, transitions, length):
    """The chance of every text of `length` words. The first word changes fastest."""
    chances, words = first, first.shape[-1]
    for _ in range(length - 1):
        last = np.arange(chances.shape[-1]) * words // chances.shape[-1]
        chances = np.concatenate([chances * transitions[last, word] for word in range(words)], -1)
    return chances


def closed_texts(first, transitions, end):
    """The same with <END>, which has the chance `end` at each step. Texts are cut at 13 words."""
    begun = [(1 - end) ** n * texts(first, transitions, n) for n in range(1, 14)]
    return np.concatenate([[end], *(end * chances for chances in begun[:-1]), begun[-1]])


def first_word(state, words):
    """φ is our sum into buckets, because the first word is a text's number modulo the words."""
    return cd.to_buckets(state, words)


@given(SEEDS, st.floats(0, 1))
def test_the_first_word_is_linear_in_the_state(seed, weight):
    random = np.random.default_rng(seed)
    p, q = random.dirichlet(np.ones(3), 2)
    x, y = (texts(first, random.dirichlet(np.ones(3), 3), 4) for first in (p, q))
    mixed = first_word(weight * x + (1 - weight) * y, 3)
    np.testing.assert_allclose(mixed, weight * p + (1 - weight) * q)


@given(SEEDS, st.sampled_from([0.05, 1, 20]))
def test_lemma_1_the_first_word_never_moves_states_further_apart(seed, alpha):
    x, y = np.random.default_rng(seed).dirichlet(np.full(3**4, alpha), (2, 50))
    assert (cd.fisher_rao(x, y) >= cd.fisher_rao(first_word(x, 3), first_word(y, 3))).all()


@given(SEEDS, st.integers(2, 4))
def test_theorem_2_one_chain_has_no_distortion_and_two_have_some(seed, words):
    random = np.random.default_rng(seed)
    p, q = random.dirichlet(np.ones(words), 2)
    one, other = random.dirichlet(np.ones(words), (2, words))
    distance = cd.fisher_rao(p, q)
    assert cd.fisher_rao(texts(p, one, 5), texts(q, one, 5)) == pytest.approx(distance, rel=1e-9)
    assert cd.fisher_rao(texts(p, one, 5), texts(q, other, 5)) > distance * (1 + 1e-6)


def nearby(row, angle):
    """A distribution over two words, whose root is turned by `angle`."""
    turned = np.arccos(np.sqrt(row[..., 0])) + angle
    return np.stack([np.cos(turned), np.sin(turned)], -1) ** 2


def distances_of_two_chains(seed, end, angle, drift):
    """Between states and between first words, if the rows differ `drift` times as much as those."""
    random = np.random.default_rng(seed)
    rows = nearby(np.array([0.5, 0.5]), random.uniform(-0.3, 0.3, 3))
    p, one = rows[0], rows[1:]
    q, other = nearby(p, angle), nearby(one, angle * drift)
    x, y = closed_texts(p, one, end), closed_texts(q, other, end)
    assert x.sum() == pytest.approx(1)
    return cd.fisher_rao(x, y), cd.fisher_rao(*(np.r_[end, (1 - end) * r] for r in (p, q)))


@given(SEEDS, st.floats(0.1, 0.9), st.floats(1e-3, 0.4), st.floats(-1, 1))
def test_theorem_3_two_like_chains_have_a_bounded_distortion(seed, end, angle, drift):
    states, words = distances_of_two_chains(seed, end, angle, drift)
    bound = 2 * np.arccos(end / (1 + end - np.cos(words / 2)))  # Formula 49.
    assert words * (1 - 1e-9) <= states <= bound * (1 + 1e-6)
    assert states / words <= end**-0.5 * (1 + 1e-6)


@pytest.mark.parametrize("end", [0.5, 0.7, 0.9])
def test_that_bound_is_reached_by_close_chains_and_needs_its_condition(end):
    states, words = distances_of_two_chains(0, end, 1e-5, drift=1)
    assert states / words == pytest.approx(end**-0.5, rel=1e-3)
    states, words = distances_of_two_chains(0, end, 1e-5, drift=2)
    assert states / words > 1.1 * end**-0.5


def slope(rows):
    return cd.measure(rows, eta=None, buckets=None).slope


@pytest.mark.slow
def test_markov_states_have_the_dimension_of_their_first_words():
    firsts = np.asarray(processes.dirichlet_noise(jax.random.key(0), 2000, [2] * 3), np.float64)
    random = np.random.default_rng(0)
    one_chain = texts(firsts, random.dirichlet(np.ones(3), 3), 4)
    assert slope(one_chain) == pytest.approx(slope(firsts), rel=0.002)
    # Corollary 4: each state is its own process of independent words.
    independent = np.array([texts(p, np.tile(p, (3, 1)), 4) for p in firsts])
    assert slope(independent) == pytest.approx(slope(firsts), rel=0.02)
    # With unrelated chains the distortion has no bound, and the first word hides dimensions.
    unrelated = np.array([texts(p, random.dirichlet([2] * 3, 3), 4) for p in firsts])
    assert slope(unrelated) > 2 * slope(firsts)


def taylor_law(rows):
    """γ and β of variance = β × mean^γ across contexts, over all words but the last."""
    means, variances = rows.mean(axis=0)[:-1], rows.var(axis=0)[:-1]
    exponent, log_factor = np.polyfit(np.log(means), np.log(variances), 1)
    return exponent, np.exp(log_factor)


@given(SEEDS, st.floats(1, 2))
def test_theorem_5_merging_contexts_halves_the_variance_and_keeps_its_exponent(seed, exponent):
    means = np.geomspace(0.01, 0.2, 5)
    noise = np.random.default_rng(seed).uniform(size=(36, 5))
    rare = means + 0.02 * means ** (exponent / 2) * (noise - noise.mean(0)) / noise.std(0)
    rows = np.c_[rare, 1 - rare.sum(axis=1)]  # A chain on six words, with two words of context.
    # Independent contexts: every pair is equally likely. Merging a pair averages its rows.
    merged = ((rows[:, None] + rows[None]) / 2).reshape(-1, 6)
    assert taylor_law(rows) == pytest.approx((exponent, 0.02**2))
    assert taylor_law(merged) == pytest.approx((exponent, 0.02**2 / 2))


def test_a_shorter_context_merges_the_rows_of_longer_ones():
    """The premise of theorem 5, with each longer context weighted by how often it comes."""
    table = np.random.default_rng(0).dirichlet([2] * 3, (3, 3))
    pairs = np.full((3, 3), 1 / 9)
    for _ in range(200):
        pairs = np.einsum("ab,abc->bc", pairs, table)
    merged = np.einsum("ab,abc->bc", pairs / pairs.sum(axis=0), table)
    tokens = np.asarray(processes.markov_chain(jax.random.key(0), 200_000, table).tokens)
    counts = np.bincount(3 * tokens[:-1] + tokens[1:]).reshape(3, 3)
    assert cd.fisher_rao(counts / counts.sum(axis=1, keepdims=True), merged).max() < 0.02
