"""1809.01201, Fig. 3a, and Supplement Figs. 3a, 4 and 5: frequencies of symbols by rank."""

from typing import Any

import numpy as np
from matplotlib import colormaps

from experiments.common import drawing, grammars
from experiments.common.command import Experiment, Tree
from experiments.common.settings import Setting
from experiments.common.work import Run, mapped

LARGE, SOME = [1000, 10_000], [0.001, 0.1]
SETTINGS = grammars.SETTINGS | dict(
    hidden=grammars.ONE_HIDDEN,
    sampler=grammars.SAMPLER,
    observed=Setting(int, "T, for Supplement Fig. 5.", [200], LARGE, LARGE),
    large_temperatures=Setting(float, "ε̃_d, for Supplement Fig. 5.", [0.1], SOME, SOME),
)
# The tail is fitted as far as the rank at which a sample holds a symbol this many times.
LEAST_COUNT = 2


def plan(run: Run) -> Tree:
    def large(observed: int) -> Tree:
        at = dict(model=run.sampler, hidden=run.hidden, observed=observed)
        return {str(x): grammars.point(run, temperature=x, **at) for x in run.large_temperatures}

    return {
        "W": grammars.sweep(run, run.sampler, run.hidden),
        "P": grammars.sweep(run, "P", run.hidden),
        "large": {f"T = {observed:,}": large(observed) for observed in run.observed},
    }


def tail_exponent(point: Any) -> float:
    """The slope of log frequency against log rank, past rank N."""
    frequencies = point.mean("surface_zipf")
    ranks = np.arange(1, len(frequencies) + 1)
    tail = (ranks > point.point.hidden) & (frequencies * point.mean("tokens") >= LEAST_COUNT)
    if tail.sum() < 2:
        return np.nan
    return float(np.polyfit(np.log(ranks[tail]), np.log(frequencies[tail]), 1)[0])


def derive(run: Run, found: Tree) -> Tree:
    return {"tail exponent": mapped(tail_exponent, found["large"])}


def draw(run: Run, found: Tree, figure: Any) -> None:
    shown = [
        ("Fig. 3a, hidden symbols of W", found["W"], "hidden"),
        ("Supplement Fig. 3a, hidden symbols of P", found["P"], "hidden"),
        ("Supplement Fig. 4a, words of W", found["W"], "surface"),
        ("Supplement Fig. 4b, words of P", found["P"], "surface"),
        *((f"Supplement Fig. 5, {size}", x, "surface") for size, x in found["large"].items()),
    ]
    axes = drawing.several(figure, len(shown))
    for ax, (heading, sweep, side) in zip(axes, shown, strict=True):
        colours = colormaps["viridis"](np.linspace(0, 0.9, len(sweep)))
        for colour, (temperature, point) in zip(colours, sweep.items(), strict=True):
            frequencies = np.trim_zeros(point.mean(f"{side}_zipf"), "b")
            ranks = np.arange(1, len(frequencies) + 1)
            ax.semilogy(ranks, frequencies, color=colour, label=f"ε̃ = {temperature}")
        ax.set(xlabel="rank", ylabel="frequency")
        drawing.title(ax, heading)
    for ax in axes[4:]:
        for power, dashes, ranks in [(1, ":", [1, run.hidden]), (2, "--", [run.hidden, 300])]:
            line = 0.02 * (run.hidden / np.array(ranks)) ** power
            ax.loglog(ranks, line, "k", linestyle=dashes, label=f"slope −{power}")
    for ax in [axes[0], *axes[4:]]:
        drawing.legend(ax, ncols=2, loc="lower left")


EXPERIMENT = Experiment("zipf", __doc__, SETTINGS, plan, draw, derive)

if __name__ == "__main__":
    EXPERIMENT.launch()
