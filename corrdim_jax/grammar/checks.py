"""Checks of the arguments that the calls of this package share."""

import math
import numbers
import sys
from typing import Any

from corrdim_jax.errors import InputError, whole_number
from corrdim_jax.grammar_defaults import LEAST_TEMPERATURE, MOST_HIDDEN, MOST_OBSERVED, MOST_XI
from corrdim_jax.limits import require_memory

MOST_COUNT = 10**18
BYTES_A_WEIGHT = 40  # The weight, its float64 copies, and its place in a table.
BYTES_A_NODE = 64  # A node, and the arrays that measure it.


def _is_number(value: Any) -> bool:
    return isinstance(value, numbers.Real) and not isinstance(value, bool)


def checked_count(name: str, value: Any) -> int:
    """A whole number from 1 up, whose demand for memory can be stated as a float."""
    return whole_number(name, whole_number(name, value, 1), 1, MOST_COUNT)


def checked_temperature(name: str, value: Any) -> float:
    if not (_is_number(value) and LEAST_TEMPERATURE <= value <= sys.float_info.max):
        raise InputError(
            f"{name}={value!r} is out of range: a temperature is above zero. Give a finite number "
            f"of at least {LEAST_TEMPERATURE:g}."
        )
    return float(value)


def checked_xi(xi: Any) -> float:
    if not (_is_number(xi) and 1 < xi <= MOST_XI):
        raise InputError(f"xi={xi!r} is out of range. Give a number above 1, up to {MOST_XI:,.0f}.")
    return float(xi)


def checked_sizes(hidden: Any, observed: Any, at_once: int = 1) -> tuple[int, int]:
    """N and T, if `at_once` such grammars fit in memory."""
    hidden, observed = checked_count("hidden", hidden), checked_count("observed", observed)
    weights = hidden**3 + hidden * observed
    require_memory(
        at_once * weights * BYTES_A_WEIGHT,
        f"Grammars with hidden={hidden} and observed={observed} have {weights:,} weights each, and",
        remedy="Use fewer symbols.",
    )
    return (
        whole_number("hidden", hidden, 1, MOST_HIDDEN),
        whole_number("observed", observed, 1, MOST_OBSERVED),
    )


def checked_sentences(sentences: Any, xi: float, at_once: int = 1) -> int:
    """The number of sentences, if `at_once` such samples fit in memory."""
    sentences = checked_count("sentences", sentences)
    nodes = at_once * sentences * math.ceil(math.sqrt(xi))
    require_memory(nodes * BYTES_A_NODE, f"sentences={sentences}", remedy="Draw fewer at a time.")
    return sentences
