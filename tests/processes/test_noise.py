import jax
import jax.numpy as jnp
import numpy as np
import pytest
from scipy import special, stats

import corrdim_jax as cd
from corrdim_jax import processes
from corrdim_jax.processes.gamma import log_gamma

KEY, STEPS, WORDS = jax.random.key(0), 4000, 50_257


def follows(values, law):
    return stats.kstest(np.asarray(values, np.float64), law.cdf).pvalue > 0.001


def test_gamma_variates_follow_their_law_even_where_they_would_underflow():
    alphas = [1e-5, 0.3, 1, 7, 1e4]
    logs = jax.jit(log_gamma)(KEY, jnp.repeat(jnp.array(alphas), 50_000)).reshape(5, -1)
    assert all(follows(row, stats.loggamma(a)) for row, a in zip(logs, alphas, strict=True))


def test_white_noise_is_uniform_on_the_sphere():
    # Archimedes: on a sphere in three dimensions, each coordinate is uniform.
    assert follows(np.sqrt(processes.white_noise(KEY, STEPS, 3)[:, 0]), stats.uniform)


def test_a_bucket_of_white_noise_is_the_sum_of_its_words():
    rows = processes.white_noise(KEY, STEPS, 10, buckets=3)
    assert follows(rows[:, 0], stats.beta(2, 3)) and follows(rows[:, 2], stats.beta(1.5, 3.5))


@pytest.mark.parametrize(
    "alpha",
    [np.r_[3, 0.2, np.full(WORDS - 2, 2.2e-5)], np.r_[3, 0.2, np.full(40, 0.05)]],
    ids=["sticks", "gammas"],
)
def test_dirichlet_rows_have_the_marginals_and_the_entropy_of_theory(alpha):
    rows, total = processes.dirichlet_rows(KEY, STEPS, alpha, buckets=10), alpha.sum()
    np.testing.assert_allclose(rows.probs.sum(axis=1), 1, atol=1e-5)
    for bucket in (0, 1):
        share = alpha[bucket::10].sum()
        assert follows(rows.probs[:, bucket], stats.beta(share, total - share))
    nats = special.digamma(total + 1) - alpha / total @ special.digamma(alpha + 1)
    assert stats.ttest_1samp(np.asarray(rows.entropy), nats / np.log(2)).pvalue > 0.001


@pytest.mark.slow
@pytest.mark.parametrize("alpha", [np.full(500, 0.01), np.full(30, 0.3)], ids=["sticks", "gammas"])
def test_buckets_change_nothing_but_the_width(alpha):
    whole = np.asarray(processes.dirichlet_rows(KEY, 50, alpha).probs, np.float64)
    rows = processes.dirichlet_rows(KEY, 50, alpha, buckets=7)
    np.testing.assert_allclose(rows.probs, cd.to_buckets(whole, 7), atol=1e-6)
    np.testing.assert_allclose(rows.entropy, stats.entropy(whole, base=2, axis=1), atol=1e-5)
    np.testing.assert_allclose(rows.top_probability, whole.max(axis=1), atol=1e-6)
    np.testing.assert_array_equal(rows.top_token, whole.argmax(axis=1))


@pytest.mark.slow
@pytest.mark.parametrize(
    "draw",
    [
        lambda key: processes.dirichlet_rows(key, 10_000, np.full(WORDS, 5 / WORDS), 100),
        lambda key: processes.dirichlet_rows(key, 10_000, np.ones(WORDS), 100),
        lambda key: processes.barabasi_albert(key, 100_000, 10),
        lambda key: processes.fapa(key, 100_000, 0.005, 10),
    ],
    ids=["sticks", "gammas", "barabasi-albert", "fapa"],
)
def test_whole_rows_are_never_held(draw):
    memory = jax.jit(draw).lower(KEY).compile().memory_analysis()
    assert memory.temp_size_in_bytes + memory.output_size_in_bytes < 20e6  # Whole rows: 2 to 40 GB.
