import jax
import jax.numpy as jnp
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import corrdim_jax as cd


@pytest.mark.parametrize("array", [np.float64, np.float32, jnp.array])
def test_close_distributions_keep_their_distance(array):
    distance = cd.fisher_rao(array([0.5, 0.5]), array([0.5001, 0.4999]))
    assert distance == pytest.approx(2.0e-4, rel=1e-3)


def test_zeros_are_allowed():
    assert cd.fisher_rao([0.3, 0.3, 0.4], [0.5, 0.5, 0]) == pytest.approx(1.369438, abs=1e-6)
    assert cd.fisher_rao([1, 0, 0], [0, 1, 0]) == pytest.approx(np.pi)
    assert cd.fisher_rao([1, 0], [1, 0]) == 0


def test_float64_needs_no_x64():
    distance = cd.fisher_rao([0.5, 0.5], [0.5 + 1e-12, 0.5 - 1e-12])
    assert distance == pytest.approx(2e-12, rel=1e-3, abs=0)


@given(st.integers(0, 1000), st.integers(2, 50))
def test_the_distance_is_twice_the_bhattacharyya_angle(seed, words):
    p, q = np.random.default_rng(seed).dirichlet(np.ones(words), 2)
    assert cd.fisher_rao(p, q) == pytest.approx(2 * np.arccos(np.sqrt(p * q).sum()), abs=1e-7)
    # Merging outcomes can only lose information.
    assert cd.fisher_rao(cd.to_buckets(p, 3), cd.to_buckets(q, 3)) <= cd.fisher_rao(p, q) + 1e-12


def test_unequal_lengths_are_refused():
    with pytest.raises(ValueError, match="last axis"):
        cd.fisher_rao([1.0], [0.5, 0.5])


def test_buckets_sum_by_index_modulo():
    assert list(cd.to_buckets(np.array([1, 2, 4, 8, 16]), 2)) == [21, 10]
    assert list(cd.to_buckets(np.array([1, 2]), 5)) == [1, 2]


def test_selection_is_strictly_below_eta():
    assert list(cd.selected(np.array([0.49, 0.5, 1.0]), 0.5)) == [True, False, False]
    assert cd.selected(np.array([1.0]), None).all()


def test_the_kernels_can_be_traced():
    rows = jnp.array([[0.25, 0.25, 0.25, 0.25], [0.5, 0, 0.5, 0]])
    from_even = jax.vmap(lambda p: cd.fisher_rao(cd.to_buckets(p, 2), jnp.array([0.5, 0.5])))
    np.testing.assert_allclose(jax.jit(from_even)(rows), [0, np.pi / 2], atol=1e-6)
    assert jax.jit(cd.euclidean)(jnp.array([0, 3.0]), jnp.array([4.0, 0])) == 5
