"""Checks of the arguments that the calls of this package share."""

import math
import numbers
from typing import Any

import jax
import psutil

from corrdim_jax.errors import InputError, whole_number
from corrdim_jax.grammar.defaults import LEAST_TEMPERATURE, MOST_HIDDEN, MOST_OBSERVED, MOST_XI

BYTES_A_WEIGHT = 40  # The weight, its float64 copies, and its place in a table.
BYTES_A_NODE = 64  # A node, and the arrays that measure it.


def _is_number(value: Any) -> bool:
    return isinstance(value, numbers.Real) and not isinstance(value, bool)


def checked_key(key: Any) -> jax.Array:
    """One typed key, from a typed or a raw one."""
    if getattr(key, "shape", None) == (2,) and key.dtype == "uint32":
        return jax.random.wrap_key_data(key)
    is_typed = isinstance(key, jax.Array) and jax.dtypes.issubdtype(key.dtype, jax.dtypes.prng_key)
    if not is_typed or key.shape:
        raise InputError(f"key={key!r:.40} is not one random key. Give jax.random.key(seed).")
    return key


def checked_temperature(name: str, value: Any) -> float:
    if not (_is_number(value) and LEAST_TEMPERATURE <= value < math.inf):
        raise InputError(
            f"{name}={value!r} is out of range: a temperature is above zero. Give a finite number "
            f"of at least {LEAST_TEMPERATURE:g}."
        )
    return float(value)


def checked_xi(xi: Any) -> float:
    if not (_is_number(xi) and 1 < xi <= MOST_XI):
        raise InputError(f"xi={xi!r} is out of range. Give a number above 1, up to {MOST_XI:,.0f}.")
    return float(xi)


def require_room(needed: int, what: str, remedy: str) -> None:
    """Refuses work that needs more bytes than the host has free."""
    free = psutil.virtual_memory().available
    if needed > free:
        raise InputError(
            f"{what} would need {-(-needed // 10**9):,} GB of memory, and {free / 1e9:,.1f} GB is "
            f"free. {remedy}"
        )


def checked_sizes(hidden: Any, observed: Any, at_once: int = 1) -> tuple[int, int]:
    """N and T, if `at_once` such grammars fit in memory."""
    hidden, observed = whole_number("hidden", hidden, 1), whole_number("observed", observed, 1)
    weights = hidden**3 + hidden * observed
    require_room(
        at_once * weights * BYTES_A_WEIGHT,
        f"Grammars with hidden={hidden} and observed={observed} have {weights:,} weights each, and",
        "Use fewer symbols.",
    )
    return (
        whole_number("hidden", hidden, 1, MOST_HIDDEN),
        whole_number("observed", observed, 1, MOST_OBSERVED),
    )


def checked_sentences(sentences: Any, xi: float, at_once: int = 1) -> int:
    """The number of sentences, if `at_once` such samples fit in memory."""
    sentences = whole_number("sentences", sentences, 1)
    nodes = at_once * sentences * math.ceil(math.sqrt(xi))
    require_room(nodes * BYTES_A_NODE, f"sentences={sentences}", "Draw fewer at a time.")
    return sentences
