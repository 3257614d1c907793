"""The panels that several figures have."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib import ticker

import corrdim_jax as cd
from corrdim_jax.plots.figures import drawable, keep_as_text
from corrdim_jax.settings import LEAST_PAIRS, METRICS
from experiments.common.reports import Group, headline
from experiments.common.work import Missing

PANEL = (4.6, 3.8)


def panels(figure: Any, rows: int, columns: int) -> np.ndarray:
    figure.set_size_inches(PANEL[0] * columns, PANEL[1] * rows)
    return figure.subplots(rows, columns, squeeze=False)


def several(figure: Any, count: int) -> np.ndarray:
    """`count` panels, three to a row."""
    axes = panels(figure, -(-count // 3), min(count, 3)).ravel()
    for ax in axes[count:]:
        ax.remove()
    return axes[:count]


def title(ax: Any, text: str) -> None:
    keep_as_text([ax.set_title(drawable(text), loc="left", fontsize="medium")])


def legend(ax: Any, **options: Any) -> None:
    # Left to find them itself, matplotlib would drop labels that begin with an underscore.
    lines = [line for line in ax.lines if not line.get_label().startswith("_child")]
    labels = [drawable(line.get_label()) for line in lines]
    keep_as_text(ax.legend(lines, labels, fontsize="small", **options).get_texts())


def curves(ax: Any, results: Mapping[str, cd.Measurement | Missing], heading: str) -> None:
    """Correlation integrals down to 100 pairs, with any plateau thick, and the fits beneath."""
    metrics = {}
    for i, (label, result) in enumerate(results.items()):
        if isinstance(result, Missing):
            ax.plot([], [], " ", label=f"{label}: {result.reason}")
            continue
        counts, pairs = result.curve.distinct()
        shown = (counts >= LEAST_PAIRS) & (np.append(0, counts[:-1]) < pairs)
        entry = f"{label}: {headline(result)}"
        ax.loglog(result.curve.radii[shown], counts[shown] / pairs, color=f"C{i}", label=entry)
        if result.settings["plateau"] and not result.reason:
            ax.plot(result.fitted_radii, result.fitted_shares, color=f"C{i}", lw=7, alpha=0.35)
        metrics[METRICS[result.settings["metric"]]] = None
    ax.set(xlabel=f"{' or '.join(metrics)} distance ε", ylabel="C(ε)")
    low, high = ax.get_xlim()
    if not metrics:
        ax.set(xticks=[], yticks=[])
    elif high / low < 100:  # Powers of ten alone would leave few labels, or none.
        ticks = ticker.MaxNLocator(5) if high / low < 5 else ticker.LogLocator(subs=(1, 2, 5))
        ax.xaxis.set(major_locator=ticks, minor_formatter=ticker.NullFormatter())
        ax.xaxis.set_major_formatter("{x:g}")
    ax.grid(alpha=0.25)
    title(ax, heading)
    legend(ax, loc="upper center", bbox_to_anchor=(0.45, -0.2), handlelength=1.2, frameon=False)
    ax.figure.set_figheight(ax.figure.get_figheight() + 0.06 * len(results))


def groups(
    ax: Any, found: Mapping[str, Group], heading: str, label: Callable[[str], str] = str
) -> None:
    """A dot for each file's full slope, a cross for its ν, and the mean R² of the full slopes."""
    labels = []
    for i, (name, group) in enumerate(found.items()):
        slopes, dimensions = group.values("full_slope"), group.values("dimension")
        ax.plot(np.full(len(slopes), i - 0.1), slopes, "o", color="C0", alpha=0.6)
        ax.plot(np.full(len(dimensions), i + 0.1), dimensions, "x", color="C1", alpha=0.8)
        labels.append(f"{drawable(label(name))}\nR² {group.spread('full_r2')['mean']:.3f}")
    ax.plot([], [], "o", color="C0", label="full slope")
    ax.plot([], [], "x", color="C1", label="ν, where the curve is straight")
    ax.set_xticks(range(len(found)), labels, fontsize="small", rotation=45 * (len(found) > 6))
    keep_as_text(ax.get_xticklabels())
    ax.set(xlim=(-0.5, len(found) - 0.5), ylabel="slope")
    ax.set_ylim(0, 1.1 * ax.get_ylim()[1])
    ax.grid(axis="y", alpha=0.25)
    title(ax, heading)
    legend(ax, loc="lower right")


def slopes(ax: Any, places: Sequence[Any], results: Sequence[cd.Measurement]) -> None:
    """The full slope and the default one, with its interval, along a sweep."""
    ax.plot(places, [x.full_slope for x in results], "o-", color="C0", label="full slope")
    ax.plot(places, [x.slope for x in results], "--", color="C1", label="default slope")
    ax.plot(places, [x.dimension for x in results], "x", color="C1", label="ν, if straight")
    low, high = np.transpose([x.interval for x in results])
    ax.fill_between(places, low, high, color="C1", alpha=0.15, linewidth=0)
    ax.set(ylabel="slope", ylim=(0, 1.1 * ax.get_ylim()[1]))
    ax.grid(alpha=0.25)
