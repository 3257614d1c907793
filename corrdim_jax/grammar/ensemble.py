"""Weighted grammars, and the lognormal ensemble of them (Eqs. 4 to 6 of the paper)."""

import dataclasses
import functools
import math
from typing import Any

import jax
import numpy as np
from jaxtyping import Float

from corrdim_jax.errors import InputError
from corrdim_jax.grammar.checks import checked_sizes, checked_temperature
from corrdim_jax.grammar.logs import log_normalised
from corrdim_jax.grammar_defaults import OBSERVED, SURFACE_TEMPERATURE
from corrdim_jax.keys import checked_key


@dataclasses.dataclass(frozen=True, eq=False)
class Grammar:
    """A weighted grammar in Chomsky normal form, whose root is symbol 0.

    The weights are kept as float64 logarithms: a cold grammar's span hundreds of decades.

    Attributes:
        log_rules: ln M[a, b, c], of the rule a → b c.
        log_emissions: ln O[a, t], of the rule a → t.
    """

    log_rules: Float[np.ndarray, "n n n"]
    log_emissions: Float[np.ndarray, "n t"]

    def __post_init__(self) -> None:
        for name in ("log_rules", "log_emissions"):
            logs = np.asarray(getattr(self, name))
            if logs.dtype.kind not in "fiu" or not (logs.size and np.isfinite(logs).all()):
                raise InputError(
                    f"{name} must hold finite numbers. Give a rule that is never used a low "
                    "logarithm, such as -1000."
                )
            object.__setattr__(self, name, logs.astype(np.float64, copy=False))
        if self.log_emissions.ndim != 2 or self.log_rules.shape != (self.hidden,) * 3:
            raise InputError(
                f"Weights of shapes {self.log_rules.shape} and {self.log_emissions.shape} make no "
                "grammar. Give log_rules as (N, N, N) and log_emissions as (N, T)."
            )
        checked_sizes(self.hidden, self.observed)

    @property
    def hidden(self) -> int:
        """N, the number of hidden symbols."""
        return self.log_emissions.shape[0]

    @property
    def observed(self) -> int:
        """T, the number of observed symbols."""
        return self.log_emissions.shape[1]

    def normalised(self) -> "Grammar":
        """Model P's grammar: each symbol's rules sum to 1, and so do its emissions."""
        return Grammar(log_normalised(self.log_rules)[0], log_normalised(self.log_emissions)[0])

    def rescaled(self, beta: float) -> "Grammar":
        """The grammar whose energy is β times this one's, about the same median weights.

        It is a grammar of temperatures 1/β² times as high. The medians cancel in every model.
        """
        deep, surface = _medians(self.hidden, self.observed)
        return Grammar(
            deep + beta * (self.log_rules - deep), surface + beta * (self.log_emissions - surface)
        )

    def sparsities(self) -> tuple[float, float]:
        """s_d and s_s (Eq. 4). Their means over the ensemble are 1/(2ε̃_d) and 1/(2ε̃_s)."""
        deep, surface = _medians(self.hidden, self.observed)
        return (
            float(np.mean((self.log_rules - deep) ** 2)),
            float(np.mean((self.log_emissions - surface) ** 2)),
        )


def _medians(hidden: int, observed: int) -> tuple[float, float]:
    return -2 * math.log(hidden), -math.log(observed)


@functools.partial(jax.jit, static_argnums=(1, 2))
def _normals(key: jax.Array, hidden: int, observed: int) -> tuple[jax.Array, jax.Array]:
    deep, surface = jax.random.split(key)
    return (
        jax.random.normal(deep, (hidden**3,), np.float32),
        jax.random.normal(surface, (hidden * observed,), np.float32),
    )


def random_grammar(
    key: Any,
    hidden: int,
    deep_temperature: float,
    observed: int = OBSERVED,
    surface_temperature: float = SURFACE_TEMPERATURE,
) -> Grammar:
    """Draws a grammar. One key gives the same pattern of weights at every temperature.

    Args:
        key: A `jax.random` key.
        hidden: N, the number of hidden symbols.
        deep_temperature: ε̃_d = ε_d/N³. The transition is near 1/ln²N.
        observed: T, the number of observed symbols.
        surface_temperature: ε̃_s = ε_s/(NT).
    """
    hidden, observed = checked_sizes(hidden, observed)
    deep_spread = (2 * checked_temperature("deep_temperature", deep_temperature)) ** -0.5
    surface_spread = (2 * checked_temperature("surface_temperature", surface_temperature)) ** -0.5
    deep, surface = (np.array(x, np.float64) for x in _normals(checked_key(key), hidden, observed))
    deep_median, surface_median = _medians(hidden, observed)
    return Grammar(
        (deep * deep_spread + deep_median).reshape(hidden, hidden, hidden),
        (surface * surface_spread + surface_median).reshape(hidden, observed),
    )
