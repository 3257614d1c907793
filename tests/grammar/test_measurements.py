import collections

import jax
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from corrdim_jax import InputError, grammar
from tests.grammar.enumeration import by_hand, fixture_grammar, rule_nodes, shapes

KEY = jax.random.key(0)
HAND = by_hand(3, 2, ((1, 1, 0, 0, 0), (0, 1, 2, 2, 1), (0, 1, 0)), ((1, 0, 0), (0, 1, 1), (1, 0)))


@st.composite
def samples(draw, hidden=4):
    trees = []
    for leaves in [6, *draw(st.lists(st.integers(1, 6), max_size=6))]:
        shape = draw(st.sampled_from(shapes(leaves)))
        labels = [draw(st.integers(0, hidden - 1)) for _ in shape]
        trees.append(
            (shape, labels, [draw(st.sampled_from([0, 1, 999_999])) for _ in range(leaves)])
        )
    return trees


def test_grassbergers_estimate():
    assert grammar.grassberger([1, 2, 0, 3, 4]) == pytest.approx(1.474801, abs=1e-6)


def test_counts_by_hand():
    hidden, surface = grammar.hidden_entropies(HAND), grammar.surface_entropies(HAND)
    assert list(hidden.blocks) == [8, 6] and list(hidden.undersampled) == [False, True]
    assert surface.entropy[1] == pytest.approx(grammar.grassberger([1, 2]) / 2)
    hidden_zipf, surface_zipf = grammar.zipf_tables(HAND)
    assert list(hidden_zipf) == [0.5, 0.25, 0.25] and list(surface_zipf) == [0.6, 0.4]
    assert grammar.differential_entropy([[3, 2.5, 2]]).tolist() == [[2, 1]]


@given(samples())
def test_blocks_overlap_and_stay_inside_sentences(trees):
    sentences = by_hand(4, 10**6, *trees)  # Six such words do not fit in one integer.
    for part, measure in enumerate((grammar.hidden_entropies, grammar.surface_entropies), 1):
        for k, found in enumerate(measure(sentences, 6).entropy, 1):
            rows = [tree[part] for tree in trees]
            blocks = [tuple(row[i : i + k]) for row in rows for i in range(len(row) - k + 1)]
            counts = list(collections.Counter(blocks).values())
            assert found == pytest.approx(grammar.grassberger(counts) / k)


@given(samples())
def test_order_parameters_follow_their_definitions(trees):
    terms = []
    for shape, labels, _ in trees:
        for a, b, c in rule_nodes(shape):
            terms.append(np.zeros((4, 4, 4)))
            terms[-1][labels[a]] -= 1
            terms[-1][labels[a], labels[b], labels[c]] += 16
    sentences, tensor = by_hand(4, 10**6, *trees), np.mean(terms, axis=0)
    order = grammar.order_parameters(sentences)
    np.testing.assert_allclose(grammar.order_tensor(sentences), tensor, atol=1e-12)
    overlaps = np.einsum("iabc,jabc->ij", terms, terms)
    assert order.plain_q2 == pytest.approx(np.sum(tensor**2))
    assert order.q2 == pytest.approx(overlaps[~np.eye(len(terms), dtype=bool)].mean())
    a, b, c = np.indices(tensor.shape).reshape(3, -1)
    design = np.column_stack([a == a, a == b, a == c, b == c, (a == b) & (a == c)]).astype(float)
    np.testing.assert_allclose(order[2:], np.linalg.lstsq(design, tensor.ravel())[0], atol=1e-12)
    assert 16 * order.q0 + 4 * sum(order[3:6]) + order.q_star == pytest.approx(0, abs=1e-12)


def test_the_closed_forms_of_the_fixture():
    exact = grammar.closed_forms(fixture_grammar())
    found = exact.hidden_entropy / np.log(3), exact.surface_entropy, exact.q2
    assert found == pytest.approx((0.9989676170, 0.6929630621, 1.1065506081), abs=1e-10)


def test_samples_of_p_reach_its_closed_forms():
    weights = grammar.random_grammar(KEY, 10, 0.05)
    sentences, exact = grammar.sample(KEY, weights, 70_000), grammar.closed_forms(weights)
    hidden, surface = grammar.zipf_tables(sentences)
    np.testing.assert_allclose(hidden, np.sort(exact.hidden_frequencies)[::-1], atol=0.002)
    np.testing.assert_allclose(surface, np.sort(exact.surface_frequencies)[::-1], atol=0.002)
    assert grammar.order_parameters(sentences).q2 == pytest.approx(exact.q2, rel=0.01)
    found = grammar.hidden_entropies(sentences).entropy[0]
    assert found == pytest.approx(exact.hidden_entropy, abs=0.003)


def test_q2_of_a_uniform_grammar_is_zero_where_the_plain_estimate_is_not():
    statistics = grammar.measure_point(KEY, grammar.Point(10, 1e12, grammars=60))
    assert abs(statistics.mean("q2")) < 4 * statistics["q2"].std() / np.sqrt(60)
    bias = np.mean((10**4 - 10**2) / (statistics["tokens"] - 200))
    assert statistics.mean("plain_q2") == pytest.approx(bias, rel=0.05)


def test_the_naive_order_parameter_vanishes_though_each_grammar_is_ordered():
    point, magnetisations = grammar.Point(10, 0.002), []
    for index in range(300):
        sentences = grammar.sample(*grammar.member(KEY, point, index))
        roots = np.cumsum(sentences.sizes) - sentences.sizes
        site = sentences.labels[roots[sentences.lengths > 1] + 1]
        magnetisations.append(10 * np.bincount(site, minlength=10) / len(site) - 1)
    spread = np.std(magnetisations, axis=0)
    assert spread.min() > 2
    assert (np.abs(np.mean(magnetisations, axis=0)) < 4 * spread / np.sqrt(300)).all()


def test_too_few_sentences_are_refused():
    with pytest.raises(InputError, match="has 3 observed symbols, too few for block_length=4"):
        grammar.surface_entropies(HAND, 4)
    with pytest.raises(InputError, match="Draw more sentences"):
        grammar.order_parameters(by_hand(3, 2, ((1, 0, 0), (0, 1, 1), (1, 0))))
    with pytest.raises(InputError, match="needs counts"):
        grammar.grassberger([0.5, 0.5])
