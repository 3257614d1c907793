"""The exceptions for bad input, and the checks that many arguments share."""

import numbers
from collections.abc import Collection
from typing import Any


class InputError(ValueError):
    """A mistake that the user can mend. The message names the cause and the remedy."""


class ModelError(InputError):
    """A model cannot be run at all, so there is no use in trying it on another input."""


def whole_number(name: str, value: Any, least: int, most: int | None = None) -> int:
    """Returns `value` as a Python integer, if it is one within the bounds."""
    is_whole = isinstance(value, numbers.Integral) and not isinstance(value, bool)
    if not is_whole or value < least or (most is not None and value > most):
        bounds = f"of at least {least:,}" if most is None else f"from {least:,} to {most:,}"
        raise InputError(f"{name}={value!r} is out of range. Give a whole number {bounds}.")
    return int(value)


def checked_seed(seed: Any) -> int:
    return whole_number("seed", seed, 0, 2**32 - 1)


def one_of(name: str, value: Any, choices: Collection[str]) -> str:
    """Returns `value`, if it is among the choices."""
    if not isinstance(value, str) or value not in choices:
        raise InputError(f"{name}={value!r} is unknown. Choose from: {', '.join(choices)}.")
    return value
