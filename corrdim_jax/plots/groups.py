"""ν by group: a dot for each text, and each group's mean with its interval."""

import textwrap
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from corrdim_jax.comparison.result import QUANTITIES, Comparison
from corrdim_jax.comparison.units import by_text, units_of
from corrdim_jax.errors import InputError, one_of
from corrdim_jax.estimate.interval import student_factor
from corrdim_jax.plots.figures import axes_or_new, drawable, keep_as_text

SIZE = (6.4, 4.8)
SPREAD = 0.12  # Dots lie this far to either side of their group's place.
_GOLDEN = (5**0.5 - 1) / 2


def plot_groups(groups: Mapping[str, Any], quantity: str = "dimension", ax: Any = None) -> Any:
    """Draws any number of groups, given as {label: results}, on `ax` or on a new figure.

    Unlike `compare`, it does not check that their lengths and settings are alike.
    """
    quantity = one_of("quantity", quantity, QUANTITIES)
    if not isinstance(groups, Mapping) or not groups:
        raise InputError("plot_groups needs at least one group. Give {label: results}.")
    columns = []
    for label, results in groups.items():
        texts = by_text(units_of(results, label, quantity), label, [])
        values = np.array([unit.value for unit in texts.values()])
        columns.append((str(label), values[np.isfinite(values)], len(values)))
    return _draw(axes_or_new(ax, SIZE), columns, quantity)


def plot_comparison(comparison: Comparison, ax: Any = None) -> Any:
    """Draws the two groups as they were compared, with a line between the texts of each pair."""
    ax, groups = axes_or_new(ax, SIZE), (comparison.first, comparison.second)
    if comparison.paired:
        heights = [group.values for group in groups]
        places = np.arange(2)[:, None] + _offsets(len(heights[0]))
        ax.plot(places, heights, color="grey", linewidth=0.6, alpha=_opacity(len(heights[0])) / 2)
    ax.set_title(f"Left minus right:\n{comparison.headline}", fontsize="small", loc="left")
    return _draw(ax, [(g.label, g.values, g.texts) for g in groups], comparison.quantity)


def _offsets(count: int) -> np.ndarray:
    """Places that are evenly spread for any count, and the same each time."""
    return SPREAD * (2 * ((0.5 + _GOLDEN * np.arange(count)) % 1) - 1)


def _opacity(count: int) -> float:
    return float(np.clip(5 / np.sqrt(count + 1), 0.05, 0.8))


def _draw(ax: Any, columns: Sequence[tuple[str, np.ndarray, int]], quantity: str) -> Any:
    names = []
    for i, (label, values, texts) in enumerate(columns):
        count = len(values)
        ax.scatter(i + _offsets(count), values, 22, f"C{i}", alpha=_opacity(count), lw=0, zorder=3)
        if count > 1:
            half_width = student_factor(count - 1) * values.std(ddof=1) / np.sqrt(count)
            side = -1 if i == 0 and len(columns) == 2 else 1  # Clear of the lines between pairs.
            ax.errorbar(i + 2 * SPREAD * side, values.mean(), half_width, fmt="kD", ms=4, capsize=3)
        shown = f"{count:,}" if count == texts else f"{count:,} of {texts:,}"
        name = textwrap.fill(drawable(label), max(10, 60 // len(columns)))
        names.append(f"{name}\n{shown} text{'s' * (texts != 1)}")
    ax.set_xticks(range(len(columns)), names)
    keep_as_text(ax.get_xticklabels())
    ax.set(xlim=(-0.5, len(columns) - 0.5), ylabel=QUANTITIES[quantity])
    ax.set_xlabel("Dots: texts. Diamonds: means, with 95% intervals.", fontsize="small")
    ax.grid(axis="y", alpha=0.25)
    return ax
