"""Whether two groups may be compared: they need like lengths, and like settings."""

import statistics
from collections.abc import Sequence
from typing import Any

import numpy as np

from corrdim_jax.comparison.units import Unit
from corrdim_jax.errors import InputError, one_of

MOST_LENGTH_RATIO = 1.2
# These say which excerpt or which random draw was measured, or in what form its rows came.
_NOT_COMPARED = {"skip", "tokens", "seed", "logits", "revision"}
# Nobody turns these on by accident.
_CONTROLS = {"shuffle", "random_weights"}


def checked_names(varying: Any, groups: Sequence[list[Unit]]) -> set[str]:
    """The settings that the user means to differ."""
    known = sorted(_names([unit for group in groups for unit in group]) | {"tokens"})
    names = varying if isinstance(varying, list | tuple | set) else [varying]
    return {one_of("varying", name, known) for name in names if name is not None}


def require_one_kind(units: list[Unit], label: str, named: set[str]) -> None:
    """Refuses a group that mixes settings."""
    for name in sorted(_names(units) - named):
        for unit in units:
            if _value(unit, name) != _value(units[0], name):
                raise InputError(
                    f"{label} mixes settings: {units[0].name} has {_shown(units[0], name)}, and "
                    f"{unit.name} has {_shown(unit, name)}. Keep one setting in each group, or "
                    f"give varying={name} if the mix is meant."
                )


def what_varies(
    groups: Sequence[list[Unit]],
    labels: Sequence[str],
    named: set[str],
    paired: bool,
    notes: list[str],
) -> list[str]:
    """The settings in which the groups differ. Any but those under comparison is refused."""
    units = [*groups[0], *groups[1]]
    varied = [
        name
        for name in sorted(_names(units))
        if any(_value(unit, name) != _value(units[0], name) for unit in units)
    ]
    # On the same texts, the model can only be what is compared. On others it is a second cause.
    evident = _CONTROLS | ({"model"} if paired else set())
    unnamed = [name for name in varied if name not in named]
    if unnamed and not (len(varied) == 1 and varied[0] in evident):
        first, second = (" and ".join(_shown(g[0], name) for name in unnamed) for g in groups)
        raise InputError(
            f"{labels[0]} has {first}, and {labels[1]} has {second}. Measure both alike, or give "
            f"varying={','.join(varied)} if that is meant to differ."
        )
    causes = ["the texts"] * (not paired) + varied
    if len(causes) > 1:
        notes.append(f"The groups differ in {' and in '.join(causes)}, and any may be the cause.")
    return varied


def median_length(units: list[Unit]) -> float:
    return float(np.median([unit.rows for unit in units]))


def require_like_lengths(
    groups: Sequence[list[Unit]], labels: Sequence[str], among: str = ""
) -> None:
    """Refuses groups whose lengths alone would make their dimensions differ."""
    first, second = map(median_length, groups)
    shorter, longer = sorted((first, second))
    if longer > MOST_LENGTH_RATIO * shorter:
        # A median between two texts would fall further, once the longer of them was cut.
        tokens = min(statistics.median_low(unit.rows for unit in units) for units in groups)
        remedy = f"Measure both with --tokens={tokens}"
        if "tokens" not in groups[0][0].settings:
            remedy = f"Cut all to {tokens} rows (for texts, --tokens={tokens})"
        raise InputError(
            f"The median length{among} is {first:,.0f} in {labels[0]} and {second:,.0f} in "
            f"{labels[1]}, more than {MOST_LENGTH_RATIO - 1:.0%} apart, and the dimension grows "
            f"with length. {remedy}."
        )


def _names(units: list[Unit]) -> set[str]:
    return {name for unit in units for name in unit.settings} - _NOT_COMPARED


def _value(unit: Unit, name: str) -> Any:
    """A model is known by its revision, whatever it is called."""
    return (name == "model" and unit.settings.get("revision")) or unit.settings.get(name)


def _shown(unit: Unit, name: str) -> str:
    revision = name == "model" and unit.settings.get("revision")
    return f"{name}={unit.settings.get(name)}" + (f" (revision {revision[:8]})" if revision else "")
