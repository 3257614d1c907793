"""1809.01201, Figs. 2 and 3b, and Supplement Figs. 2, 3b and 6: entropies and order parameters."""

from typing import Any

import numpy as np

from corrdim_jax.plots.grammars import plot_measurement
from experiments.common import drawing, grammars
from experiments.common.command import Experiment, Tree
from experiments.common.work import Run

SETTINGS = grammars.SETTINGS | dict(hidden=grammars.HIDDEN, sampler=grammars.SAMPLER)
PANELS = [("hidden_entropy", 1), ("hidden_entropy", 2), ("surface_entropy", 1), ("q2", 1)]
FIGURES = {
    "W": ["Fig. 2a", "Fig. 2a", "Fig. 2b", "Fig. 3b"],
    "P": ["Supplement Fig. 2a", "Supplement Fig. 2a", "Supplement Fig. 2b", "Supplement Fig. 3b"],
}
SCALARS = {"q0": "$q_0$", "q_left": "$q_l$"}


def plan(run: Run) -> Tree:
    return {"W": grammars.grid(run, run.sampler), "P": grammars.grid(run, "P")}


def draw(run: Run, found: Tree, figure: Any) -> None:
    axes = drawing.panels(figure, 3, len(PANELS))
    for row, (model, names) in zip(axes, FIGURES.items(), strict=False):
        for ax, (quantity, length), name in zip(row, PANELS, names, strict=True):
            plot_measurement(grammars.points_of(found[model]), quantity, ax, length)
            drawing.title(ax, name)
        drawing.legend(row[-1])
    inset, *of_scalars, spare = axes[-1]
    plot_measurement(grammars.points_of(found["W"]), "q2", inset).set(yscale="log")
    drawing.title(inset, "Fig. 3b, inset")
    for ax, (name, symbol) in zip(of_scalars, SCALARS.items(), strict=True):
        for label, sweep in found["W"].items():
            points, x = grammars.points_of(sweep), sorted(run.temperatures)
            ax.semilogx(x, [point.mean(name) for point in points], "o-", ms=4, label=label)
            ax.fill_between(x, *np.transpose([p.percentiles(name) for p in points]), alpha=0.15)
        ax.set(xlabel=r"$\tilde\epsilon_d$", ylabel=symbol)
        drawing.title(ax, "Supplement Fig. 6")
        drawing.legend(ax)
    spare.remove()


EXPERIMENT = Experiment("transition", __doc__, SETTINGS, plan, draw)

if __name__ == "__main__":
    EXPERIMENT.launch()
