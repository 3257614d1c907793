"""Pictures of results: their curves on log axes, their local slopes, and ν against length."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib import ticker
from mpl_toolkits.axes_grid1 import make_axes_locatable

from corrdim_jax.errors import InputError
from corrdim_jax.estimate.levels import LEVELS, read_radii
from corrdim_jax.plots.figures import axes_or_new, keep_as_text
from corrdim_jax.results import Measurement
from corrdim_jax.settings import LEAST_PAIRS, METRICS

Results = Measurement | Iterable[Measurement] | Mapping[str, Measurement]

SIZE = (6.4, 6.4)
DASHES = ("-", "-.", ":")


def plot_curves(results: Results, labels: Sequence[str] = (), ax: Any = None) -> Any:
    """Draws one result, a list or a dict of them, with their local slopes in a panel beneath."""
    results, entries = _listed(results, labels)
    ax = axes_or_new(ax, SIZE)
    below = make_axes_locatable(ax).append_axes("bottom", "45%", pad=0.12, sharex=ax)
    _finish(ax, [_draw_curve(ax, x, _style(i)) for i, x in enumerate(results)], entries)
    ax.set(xscale="log", yscale="log", ylabel="C(ε), share of distinct pairs")
    ax.set_title("Thick: the fitted range. Dashed: the fitted line.", fontsize="small", loc="left")
    ax.tick_params(which="both", labelbottom=False)
    _slopes_panel(below, results)
    below.grid(alpha=0.25)
    return ax


def plot_local_slopes(results: Results, labels: Sequence[str] = (), ax: Any = None) -> Any:
    """Draws the local slopes alone. A dimension that is real shows as a flat stretch."""
    results, entries = _listed(results, labels)
    ax = axes_or_new(ax)
    _finish(ax, _slopes_panel(ax, results), entries)
    ax.set_title("Band: 95% interval. Dashed: the fitted slope.", fontsize="small", loc="left")
    return ax


def plot_by_length(results: Results, labels: Sequence[str] = (), ax: Any = None) -> Any:
    """Draws ν of a sequence's 16 prefixes against their length before selection."""
    results, entries = _listed(results, labels)
    ax, handles = axes_or_new(ax), []
    for i, result in enumerate(results):
        found, style = result.by_length(), _style(i)
        ax.plot(found.rows, found.slopes, marker="o", fillstyle="none", **style)
        handles += ax.plot(found.rows, found.dimensions, marker="o", **style)
        ax.fill_between(found.rows, found.low, found.high, alpha=0.2, color=style["color"], lw=0)
    _finish(ax, handles, entries)
    unit = "tokens" if all("model" in result.settings for result in results) else "rows"
    ax.set(xlabel=f"length in {unit}", ylabel="ν", xlim=(0, None))
    ax.xaxis.set(major_locator=ticker.MaxNLocator(7, steps=[1, 2, 5]), major_formatter="{x:,.0f}")
    ax.set_title("Band: 95% interval. Hollow: a bent curve's slope.", fontsize="small", loc="left")
    return ax


def _listed(results: Any, labels: Any) -> tuple[list[Measurement], list[str]]:
    """The results, and the legend's entry for each."""
    if not isinstance(labels, Iterable | None):
        raise InputError(f"labels={labels!r:.40} is no list of names. Give axes as ax=.")
    labels = [] if labels is None else [labels] if isinstance(labels, str) else list(labels)
    if isinstance(results, Mapping):
        results, labels = results.values(), labels or list(results)
    results = list(results) if isinstance(results, Iterable) else [results]
    if not results or not all(isinstance(result, Measurement) for result in results):
        raise InputError("Give one or more results to plot. For a curve, give fit(curve).")
    if len(labels) not in (0, len(results)):
        raise InputError(
            f"There are {len(labels)} labels for {len(results)} results. Give one each."
        )
    starts = [f"{label}: " for label in labels] or [""] * len(results)
    return results, [start + _headline(x) for start, x in zip(starts, results, strict=True)]


def _style(index: int) -> dict[str, Any]:
    return {"color": f"C{index}", "linestyle": DASHES[index // 10 % len(DASHES)]}


def _finish(ax: Any, handles: list[Any], entries: list[str]) -> None:
    legend = ax.legend(handles, entries, loc="best", fontsize="small", framealpha=0.8)
    keep_as_text(legend.get_texts())
    ax.grid(alpha=0.25)


def _headline(result: Measurement) -> str:
    if result.reason:
        return f"no dimension (slope {result.slope:.2f})"
    return "ν = {} ({} to {})".format(*result.rounded())


def _draw_curve(ax: Any, result: Measurement, style: dict[str, Any]) -> Any:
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


def _slopes_panel(ax: Any, results: list[Measurement]) -> list[Any]:
    handles, heights = [], [0.0]
    for i, result in enumerate(results):
        local, style = result.local_slopes(), _style(i)
        handles += ax.plot(local.radii, local.slopes, linewidth=1.2, **style)
        ax.fill_between(local.radii, local.low, local.high, alpha=0.2, color=style["color"], lw=0)
        ax.plot(result.fitted_radii, [result.slope] * 2, "k--", linewidth=0.8)
        fitted = local.slopes[local.shares <= result.fitted_shares[1]]
        heights += [result.slope, min(fitted.max(initial=0), 3 * result.slope)]
    distances = " or ".join(dict.fromkeys(METRICS[result.curve.metric] for result in results))
    ax.set(xscale="log", xlabel=f"{distances} distance ε", ylabel="local slope")
    ax.set_ylim(0, 1.2 * max(filter(np.isfinite, heights)) or 1)
    low, high = ax.get_xlim()
    if high / low < 1000:  # Powers of ten alone would leave few labels, or none.
        ticks = ticker.MaxNLocator(6) if high / low < 5 else ticker.LogLocator(subs=(1, 2, 5))
        ax.xaxis.set(major_locator=ticks, minor_formatter=ticker.NullFormatter())
        ax.xaxis.set_major_formatter("{x:g}")
    return handles
