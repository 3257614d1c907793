"""Whether two groups of results differ, with the text as the unit."""

import itertools
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from corrdim_jax.comparison import likeness
from corrdim_jax.comparison.result import QUANTITIES, Comparison, Group
from corrdim_jax.comparison.statistics import LEAST_TEXTS, contrast
from corrdim_jax.comparison.units import Unit, by_text, matched, units_of
from corrdim_jax.errors import InputError, checked_seed, one_of

__all__ = ["Comparison", "compare"]


def compare(
    first: Iterable[Any],
    second: Iterable[Any],
    quantity: str = "dimension",
    *,
    varying: str | Sequence[str] = (),
    labels: Sequence[str] = ("first", "second"),
    seed: int = 0,
) -> Comparison:
    """Compares the means of two groups, as first minus second. It pairs texts that are in both.

    Groups are refused if their median lengths differ by more than 20%, or if their settings differ
    in anything but what is being compared.

    Args:
        first: Results, one for each text or excerpt: `Measurement`s, or their summaries.
        second: Likewise.
        quantity: "dimension" leaves out the texts that have none. "slope" and "full_slope" keep
            them. "mean_loss", "mean_entropy" and "kept_share" show what else differs.
        varying: The settings that are meant to differ. There is no need to name a control, or the
            model if both groups hold the same texts, when nothing else differs.
        labels: The names of the two groups.
        seed: Of the permutation test.
    """
    quantity = one_of("quantity", quantity, QUANTITIES)
    seed = checked_seed(seed)
    if not isinstance(labels, list | tuple) or len(labels) != 2:
        raise InputError(f"labels={labels!r} cannot be used. Give two names.")
    labels = [str(label) for label in labels]
    given = [units_of(*each, quantity) for each in zip((first, second), labels, strict=True)]
    named = likeness.checked_names(varying, given)
    for units, label in zip(given, labels, strict=True):
        likeness.require_one_kind(units, label, named)
    notes: list[str] = []
    texts = [by_text(units, label, notes) for units, label in zip(given, labels, strict=True)]
    sides, paired = matched(texts[0], texts[1], notes)
    varied = likeness.what_varies(given, labels, named, paired, notes)
    if "tokens" not in named:
        likeness.require_like_lengths(sides, labels)

    values = [np.array([unit.value for unit in side]) for side in sides]
    usable = [np.isfinite(side) for side in values]
    if paired:
        usable = [usable[0] & usable[1]] * 2
    groups = [_group(*each) for each in zip(labels, sides, values, usable, strict=True)]
    _check_usable(groups, quantity, paired, notes)
    if "tokens" not in named:  # Whether a text has a dimension may depend on its length.
        kept = [list(itertools.compress(*each)) for each in zip(sides, usable, strict=True)]
        likeness.require_like_lengths(kept, labels, f" of the texts with a {quantity}")
    found = contrast(groups[0].values, groups[1].values, paired, seed, notes)
    return Comparison(groups[0], groups[1], quantity, paired, varied, *found, seed, notes)


def _group(label: str, units: list[Unit], values: np.ndarray, usable: np.ndarray) -> Group:
    bent = sum(not unit.has_dimension for unit in units)
    return Group(label, values[usable], len(units), bent, likeness.median_length(units))


def _check_usable(groups: list[Group], quantity: str, paired: bool, notes: list[str]) -> None:
    remedy = "Compare quantity=slope, which every result has."
    for group in groups:
        if len(group.values) < LEAST_TEXTS:
            found = f"have a {quantity}{' in both groups' if paired else ''}"
            is_small = group.texts < LEAST_TEXTS
            raise InputError(
                f"{len(group.values)} of the {group.texts} texts that can be compared in "
                f"{group.label} {found}, and a comparison needs {LEAST_TEXTS}. "
                + ("Give more texts, or several excerpts of each." if is_small else remedy)
            )
    if any(len(group.values) < group.texts for group in groups):
        notes.append(f"Texts with no {quantity} are left out, which may bias the means. {remedy}")
