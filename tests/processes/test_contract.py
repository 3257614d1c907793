"""What all processes promise: purity, and quick refusals."""

import jax
import numpy as np
import pytest

import corrdim_jax as cd
from corrdim_jax import processes

KEY = jax.random.key(0)
DRAWS = {
    "cube": lambda key: processes.uniform_cube(key, 20, 3),
    "cantor": lambda key: processes.cantor_set(key, 20),
    "sierpinski": lambda key: processes.sierpinski_triangle(key, 20),
    "henon": lambda key: processes.henon_map(key, 20),
    "lorenz": lambda key: processes.lorenz_flow(key, 20),
    "rossler": lambda key: processes.rossler_flow(key, 20),
    "white": lambda key: processes.white_noise(key, 20, 5),
    "gammas": lambda key: processes.dirichlet_noise(key, 20, [1, 2, 3]),
    "sticks": lambda key: processes.dirichlet_rows(key, 20, np.full(999, 0.001), 7).probs,
    "barabasi-albert": lambda key: processes.barabasi_albert(key, 20),
    "fapa": lambda key: processes.fapa(key, 20, 0.5, buckets=7),
    "markov": lambda key: processes.markov_chain(key, 20, [[0.5, 0.5], [0.3, 0.7]]).probs,
}
CHAOTIC = {"henon", "lorenz", "rossler"}  # A batch may round in another order, which chaos shows.


@pytest.mark.slow
@pytest.mark.parametrize("name", DRAWS)
def test_a_batch_of_keys_gives_what_each_key_gives(name):
    keys = jax.random.split(KEY, 2)
    batch, alone = jax.jit(jax.vmap(DRAWS[name]))(keys), DRAWS[name](keys[1])
    assert batch.shape == (2, *alone.shape) and batch.dtype == np.float32
    assert np.isfinite(batch).all() and not np.allclose(batch[0], batch[1])
    np.testing.assert_array_equal(alone, DRAWS[name](keys[1]))
    if name not in CHAOTIC:
        np.testing.assert_allclose(batch[1], alone, rtol=1e-4, atol=1e-30)


@pytest.mark.parametrize("name", DRAWS)
def test_each_process_can_be_traced_with_old_keys_and_in_64_bits(name):
    with jax.enable_x64():
        batch = jax.eval_shape(jax.vmap(DRAWS[name]), jax.random.split(jax.random.PRNGKey(0), 3))
    assert batch.shape[:2] == (3, 20) and batch.dtype == np.float64


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: processes.cantor_set(0, 10), r"type int.*jax.random.key\(seed\)"),
        (lambda: processes.cantor_set(jax.random.split(KEY), 10), r"shape \(2,\).*vmap"),
        (lambda: processes.henon_map(KEY, 0), "steps=0"),
        (lambda: processes.henon_map(KEY, 1e4), "whole number"),
        (lambda: processes.lorenz_flow(KEY, 10, every=float("nan")), "every=nan"),
        (lambda: processes.uniform_cube(KEY, 10, 0), "dimension=0"),
        (lambda: processes.white_noise(KEY, 10, 1), "vocabulary=1"),
        (lambda: processes.white_noise(KEY, 10, 5, buckets=0), "buckets=0"),
        (lambda: processes.dirichlet_noise(KEY, 10, 0.5), r"shape \(\).*np.full"),
        (lambda: processes.dirichlet_noise(KEY, 10, [1, 0]), r"alpha\[1\]=0"),
        (lambda: jax.jit(lambda a: processes.dirichlet_noise(KEY, 9, a))(np.ones(3)), "under jit"),
        (lambda: processes.fapa(KEY, 10, 1.5), "fraction=1.5"),
        (lambda: processes.barabasi_albert(KEY, 1_000_000), "4,000.0 GB.*buckets"),
        (lambda: processes.markov_chain(KEY, 10, [[1, 0], [1, 1]]), r"\[1\].*sums to 2"),
        (lambda: processes.markov_chain(KEY, 10, [[0.5, 0.5]]), "square"),
        (lambda: processes.markov_chain(KEY, 10, np.zeros((0, 0))), "square"),
    ],
)
def test_a_mistake_is_named(call, message):
    with pytest.raises(cd.InputError, match=message):
        call()
