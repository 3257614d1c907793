import jax
import numpy as np
import pytest

from corrdim_jax import processes

KEY = jax.random.key(0)


def test_a_cycle_is_followed():
    tokens, probs = processes.markov_chain(KEY, 12, [[0, 1, 0], [0, 0, 1], [1, 0, 0]])
    np.testing.assert_array_equal(tokens, (tokens[0] + np.arange(12)) % 3)
    np.testing.assert_array_equal(probs, np.eye(3)[tokens])


@pytest.mark.parametrize("order", [0, 2])
def test_words_follow_the_row_of_their_context(order):
    table = np.random.default_rng(0).dirichlet([3] * 3, size=(3,) * order)
    run = jax.jit(lambda table: processes.markov_chain(KEY, 200_000, table))
    tokens, probs = map(np.asarray, run(table))
    grams = np.lib.stride_tricks.sliding_window_view(tokens, order + 1).T
    assert abs(probs[order:] - table[*grams[:-1]]).max() < 1e-6
    counts = np.zeros_like(table)
    np.add.at(counts, tuple(grams), 1)
    np.testing.assert_allclose(counts / counts.sum(axis=-1, keepdims=True), table, atol=0.015)
