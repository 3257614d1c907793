"""1809.01201: model P, model W drawn exactly, and the paper's sampler for W, side by side."""

from typing import Any

from corrdim_jax.grammar_defaults import CHAIN, MODELS
from corrdim_jax.plots.grammars import plot_transition
from experiments.common import drawing, grammars
from experiments.common.command import Experiment, Tree
from experiments.common.work import Run

SETTINGS = grammars.SETTINGS | dict(hidden=grammars.ONE_HIDDEN)


def plan(run: Run) -> Tree:
    return {model: grammars.sweep(run, model, run.hidden) for model in MODELS}


def draw(run: Run, found: Tree, figure: Any) -> None:
    *axes, last = drawing.panels(figure, 2, 2).ravel()
    plot_transition(grammars.points_of(found), axes)
    chain = grammars.points_of(found[CHAIN])
    places = [statistics.point.reduced_temperature for statistics in chain]
    last.semilogx(places, [statistics.mean("acceptance") for statistics in chain], "o-C3", ms=4)
    last.set(xlabel=axes[0].get_xlabel(), ylabel="share of proposals accepted", ylim=(0, None))
    drawing.title(last, f"The paper's chain, over {run.proposals} proposals")


EXPERIMENT = Experiment("samplers", __doc__, SETTINGS, plan, draw)

if __name__ == "__main__":
    EXPERIMENT.launch()
