"""What model P gives with no sampling."""

from typing import NamedTuple

import numpy as np
from jaxtyping import Float
from scipy.special import entr

from corrdim_jax.grammar.ensemble import Grammar
from corrdim_jax.grammar.trees import emission_probability
from corrdim_jax.grammar_defaults import XI


class ClosedForms(NamedTuple):
    """The frequencies of hidden symbols and of words, H_d(1) and H_s(1) in nats, and Q₂."""

    hidden_frequencies: Float[np.ndarray, " n"]
    surface_frequencies: Float[np.ndarray, " t"]
    hidden_entropy: float
    surface_entropy: float
    q2: float


def closed_forms(grammar: Grammar, xi: float = XI) -> ClosedForms:
    """The values that endless sentences of model P would give."""
    normalised, n = grammar.normalised(), grammar.hidden
    rules = np.exp(normalised.log_rules)
    offspring = (1 - emission_probability(xi)) * (rules.sum(2) + rules.sum(1))
    visits = np.linalg.solve((np.eye(n) - offspring).T, np.eye(n)[0]).clip(0)
    hidden = visits / visits.sum()
    surface = hidden @ np.exp(normalised.log_emissions)
    q2 = hidden**2 @ (n**4 * np.sum(rules**2, (1, 2)) - n**2)
    return ClosedForms(
        hidden, surface, float(entr(hidden).sum()), float(entr(surface).sum()), float(q2)
    )
