"""The transition of the Random Language Model."""

import math
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from corrdim_jax.errors import InputError, one_of, whole_number
from corrdim_jax.grammar.statistics import Statistics
from corrdim_jax.plots.figures import axes_or_new

SIZE = (13.0, 4.0)
LABELS = {
    "hidden_entropy": "Hidden entropy $H_d({k}) / \\ln N$",
    "surface_entropy": "Surface entropy $H_s({k})$, nats",
    "q2": "Order parameter $Q_2 / N^3$",
}


def _checked(results: Any) -> list[Statistics]:
    results = list(results) if isinstance(results, Iterable) else [results]
    if not results or not all(isinstance(result, Statistics) for result in results):
        raise InputError("Give one or more results of grammar.measure_point to plot.")
    return results


def _curves(results: Sequence[Statistics]) -> dict[str, list[Statistics]]:
    """The points that differ only in their deep temperature, under a label for each such set."""
    points = [result.point for result in results]
    curves: dict[str, list[Statistics]] = {}
    for result in results:
        point = result.point
        label = f"{point.model}, N = {point.hidden}"
        if len({other.observed for other in points}) > 1:
            label += f", T = {point.observed}"
        if len({other.surface_temperature for other in points}) > 1:
            label += f", $\\tilde\\epsilon_s$ = {point.surface_temperature:g}"
        curves.setdefault(label, []).append(result)
    return {
        label: sorted(curve, key=lambda result: result.point.deep_temperature)
        for label, curve in curves.items()
    }


def _mean_and_band(result: Statistics, name: str, block_length: int) -> np.ndarray:
    values, hidden = np.array([result.mean(name), *result.percentiles(name)]), result.point.hidden
    if name == "q2":
        return values / hidden**3
    return values[:, block_length - 1] / (math.log(hidden) if name == "hidden_entropy" else 1)


def plot_measurement(
    results: Sequence[Statistics], name: str, ax: Any = None, block_length: int = 1
) -> Any:
    """Draws a measurement against x = ε̃_d ln²N: the mean, and the 20th to 80th percentile.

    `name` is "hidden_entropy", "surface_entropy" or "q2".
    """
    results, name = _checked(results), one_of("name", name, LABELS)
    longest = min(result.point.block_length for result in results)
    block_length, ax = whole_number("block_length", block_length, 1, longest), axes_or_new(ax)
    # At N = 1, x is 0 whatever the temperature.
    for label, curve in _curves([x for x in results if x.point.hidden > 1]).items():
        x = [result.point.reduced_temperature for result in curve]
        mean, low, high = np.transpose([_mean_and_band(one, name, block_length) for one in curve])
        (line,) = ax.plot(x, mean, "o-", markersize=4, label=label)
        ax.vlines(x, low, high, color=line.get_color(), alpha=0.4)
    ax.axvline(1, color="0.6", linestyle=":")
    ax.set(xscale="log", xlabel=r"$\tilde\epsilon_d \, \ln^2 N$")
    ax.set_ylabel(LABELS[name].format(k=block_length))
    return ax


def plot_transition(results: Sequence[Statistics], axes: Sequence[Any] | None = None) -> Any:
    """H_d(1), H_s(1) and Q₂ on three axes, with a curve for each model and size."""
    results, axes = _checked(results), axes_or_new(axes, SIZE, len(LABELS))
    for name, ax in zip(LABELS, axes, strict=True):
        plot_measurement(results, name, ax)
    key = "Bars: 20th to 80th percentile. Dotted: the transition."
    axes[0].set_title(key, fontsize="small", loc="left")
    if axes[-1].get_legend_handles_labels()[0]:
        axes[-1].legend(frameon=False, fontsize="small")
    return axes
