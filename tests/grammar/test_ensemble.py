import subprocess
import sys

import jax
import numpy as np
import pytest
from scipy.special import logsumexp, softmax
from scipy.stats import kstest, norm

from corrdim_jax import InputError, grammar
from tests.grammar.enumeration import configurations, fixture_grammar, tiny_grammar

KEY = jax.random.key(0)


def test_sparsities_by_hand():
    rules = np.full((2, 2, 2), np.log(1 / 4))
    rules[1, 0, 1] += 4
    emissions = np.log(1 / 3) + np.array([[0, 3, 0], [-3, 0, 0]])
    assert grammar.Grammar(rules, emissions).sparsities() == pytest.approx((16 / 8, 18 / 6))


@pytest.mark.parametrize(("deep", "surface"), [(3.0, 0.01), (1e-9, 100.0)])
def test_the_equation_of_state(deep, surface):
    found = grammar.random_grammar(KEY, 40, deep, 1600, surface).sparsities()
    assert found == pytest.approx((1 / (2 * deep), 1 / (2 * surface)), rel=4 * np.sqrt(2 / 40**3))


def test_log_weights_are_normal_about_the_uniform_weights():
    weights = grammar.random_grammar(KEY, 40, 2.0, 1600, 8.0)
    assert kstest(weights.log_rules.ravel(), norm(-2 * np.log(40), 0.5).cdf).pvalue > 1e-3
    assert kstest(weights.log_emissions.ravel(), norm(-np.log(1600), 0.25).cdf).pvalue > 1e-3


def test_a_bias_is_a_lower_temperature():
    warm, beta = grammar.random_grammar(KEY, 2, 0.9, 2, 0.45), 3
    biased, cold = warm.rescaled(beta), grammar.random_grammar(KEY, 2, 0.1, 2, 0.05)
    np.testing.assert_allclose(biased.sparsities(), beta**2 * np.array(warm.sparsities()))
    np.testing.assert_allclose(biased.log_rules, cold.log_rules)
    np.testing.assert_allclose(biased.log_emissions, cold.log_emissions)
    before, after = (
        np.array(list(configurations(x, "W", (1, 0, 1, 0, 0)).values())) for x in (warm, cold)
    )
    np.testing.assert_allclose(softmax(beta * before), softmax(after))


def test_a_very_cold_grammar_normalises():
    weights = grammar.random_grammar(KEY, 2, 1e-12, 2, 1e-12).normalised()
    np.testing.assert_allclose(np.exp(weights.log_rules).sum((1, 2)), 1)
    np.testing.assert_allclose(np.exp(weights.log_emissions).sum(1), 1)


def test_the_partition_function_of_the_fixture():
    found = grammar.log_partition(fixture_grammar(), [1, 1, 0, 0, 1, 0, 0])
    assert found == pytest.approx(10.8735321131, abs=1e-10)


@pytest.mark.parametrize("spread", [1, 1000])
@pytest.mark.parametrize("shape", [(0,), (1, 0, 1, 1, 0, 0, 0), (1, 1, 1, 0, 0, 0, 0)])
def test_the_partition_function_sums_every_configuration(spread, shape):
    weights = tiny_grammar(1, spread, hidden=3)
    truth = logsumexp(list(configurations(weights, "W", shape).values()))
    assert grammar.log_partition(weights, shape) == pytest.approx(truth, rel=1e-12)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: grammar.random_grammar(KEY, 3, 0), "deep_temperature=0"),
        (lambda: grammar.random_grammar(KEY, 3, np.nan), "deep_temperature=nan"),
        (lambda: grammar.random_grammar(KEY, 3, 1, 2, -1), "surface_temperature=-1"),
        (lambda: grammar.random_grammar(KEY, 10**5, 1), "GB of memory"),
        (lambda: grammar.random_grammar(KEY, 2.5, 1), "hidden=2.5"),
        (lambda: grammar.random_grammar(0, 3, 1), "jax.random.key"),
        (lambda: jax.jit(lambda key: grammar.random_grammar(key, 3, 1))(KEY), "outside jit"),
        (lambda: grammar.random_grammar(KEY, 10**200, 1), "out of range"),
        (lambda: grammar.random_grammar(KEY, 3, 10**400), "finite"),
        (lambda: grammar.sample(KEY, 200), "no Grammar"),
        (lambda: grammar.measure_point(KEY, fixture_grammar()), "no Point"),
        (lambda: grammar.prefix_log_probability(fixture_grammar(), [[0], [0, 1]]), "no sentence"),
        (lambda: grammar.Grammar(np.zeros((2, 2, 3)), np.zeros((2, 2))), "(N, N, N)"),
        (lambda: grammar.Grammar(np.zeros((1, 1, 1)), [[-np.inf]]), "finite"),
        (lambda: grammar.log_partition(fixture_grammar(), [1, 0]), "not one binary tree"),
        (lambda: grammar.log_partition(fixture_grammar(), [0, 0]), "not one binary tree"),
    ],
)
def test_mistakes(call, message):
    with pytest.raises(InputError) as error:
        call()
    assert message in str(error.value)


def test_the_flags_load_without_jax():
    code = "import sys, corrdim_jax.cli.flags.grammar; sys.exit('jax' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
