"""The picture of a result: the curve on log axes, the fitted range, and the local slopes."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib import ticker
from mpl_toolkits.axes_grid1 import make_axes_locatable

from corrdim_jax.estimate.fit import Estimate
from corrdim_jax.estimate.levels import LEVELS, read_radii
from corrdim_jax.plots.figures import axes_or_new, keep_as_text
from corrdim_jax.settings import LEAST_PAIRS, METRICS

SIZE = (6.4, 6.4)
SLOPE_SPAN = 2.0  # A local slope is taken over this ratio of C.
DASHES = ("-", "-.", ":")


def plot_curves(results: Sequence[Estimate], labels: Sequence[str] = (), ax: Any = None) -> Any:
    """Draws results on `ax`, or on a new figure, with their local slopes in a panel beneath."""
    ax = axes_or_new(ax, SIZE)
    below = make_axes_locatable(ax).append_axes("bottom", "45%", pad=0.12, sharex=ax)
    handles, entries, steepest = [], [], 0.0
    for i, result in enumerate(results):
        style = {"color": f"C{i}", "linestyle": DASHES[i // 10 % len(DASHES)]}
        handles.append(_draw_curve(ax, result, style))
        steepest = max(steepest, _draw_slopes(below, result, style))
        entries.append((f"{labels[i]}: " if labels else "") + _headline(result))

    legend = ax.legend(handles, entries, loc="best", fontsize="small", framealpha=0.8)
    keep_as_text(legend.get_texts())
    ax.set(xscale="log", yscale="log", ylabel="C(ε), share of distinct pairs")
    ax.set_title("Thick: the fitted range. Dashed: the fitted line.", fontsize="small", loc="left")
    ax.tick_params(which="both", labelbottom=False)
    distance = METRICS[results[0].curve.metric]
    below.set(xlabel=f"{distance} distance ε", ylabel="local slope", ylim=(0, 1.2 * steepest or 1))
    low, high = ax.get_xlim()
    if high / low < 1000:  # Powers of ten alone would leave few labels, or none.
        ticks = ticker.MaxNLocator(6) if high / low < 5 else ticker.LogLocator(subs=(1, 2, 5))
        below.xaxis.set(major_locator=ticks, minor_formatter=ticker.NullFormatter())
        below.xaxis.set_major_formatter("{x:g}")
    for panel in (ax, below):
        panel.grid(alpha=0.25)
    return ax


def _headline(result: Estimate) -> str:
    if result.reason:
        return f"no dimension (slope {result.slope:.2f})"
    return "ν = {} ({} to {})".format(*result.rounded())


def _draw_curve(ax: Any, result: Estimate, style: dict[str, Any]) -> Any:
    radii, (counts, pairs) = result.curve.radii, result.curve.distinct()
    shown = counts >= LEAST_PAIRS / 10
    (handle,) = ax.plot(radii[shown], counts[shown] / pairs, linewidth=1.2, **style)
    levels = np.geomspace(*result.fitted_shares, LEVELS)
    fitted = read_radii(radii, counts, levels * pairs)
    ax.plot(fitted, levels, linewidth=6, alpha=0.35, solid_capstyle="butt", color=style["color"])
    # A least-squares line passes through the means.
    log_levels = np.log(levels[[0, -1]]) + np.array([-1.0, 1.0])
    log_radii = np.log(fitted).mean() + (log_levels - np.log(levels).mean()) / result.slope
    ax.plot(np.exp(log_radii), np.exp(log_levels), "k--", linewidth=0.8)
    return handle


def _draw_slopes(ax: Any, result: Estimate, style: dict[str, Any]) -> float:
    """Returns the height that the panel needs."""
    counts, pairs = result.curve.distinct()
    lowest = max(LEAST_PAIRS / SLOPE_SPAN, counts[counts > 0][0])
    wanted = np.geomspace(lowest, counts[-1] / SLOPE_SPAN, 200)
    inner, outer = (read_radii(result.curve.radii, counts, wanted * k) for k in (1, SLOPE_SPAN))
    with np.errstate(divide="ignore"):
        slopes = np.log(SLOPE_SPAN) / np.log(outer / inner)
    ax.plot(np.sqrt(inner * outer), slopes, linewidth=1.2, **style)
    ax.plot(result.fitted_radii, [result.slope] * 2, "k--", linewidth=0.8)
    if result.reason is None:
        ax.fill_between(
            result.fitted_radii, *result.interval, alpha=0.25, color=style["color"], lw=0
        )
    fitted = slopes[wanted <= result.fitted_shares[1] * pairs]
    heights = np.array([result.slope, min(fitted.max(initial=0), 3 * result.slope)])
    return float(heights[np.isfinite(heights)].max(initial=0))
