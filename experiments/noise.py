"""2405.06321, Figs. 11 and 12: uniform white noise, and symmetric Dirichlet noise."""

import functools
from typing import Any

import numpy as np

import corrdim_jax as cd
from experiments.common import drawing
from experiments.common.command import Experiment, Tree
from experiments.common.settings import SEED, Setting, fixed
from experiments.common.work import Job, Run, process_job

SETTINGS = dict(
    steps=Setting(int, "Draws of each process.", 400, 5000, 10_000),
    vocabulary=Setting(int, "K, the number of words.", 1000, 50_257, 50_257),
    concentrations=fixed(float, "K times the Dirichlet's alpha.", [1.0, 5.0, 20.0]),
    seed=SEED,
)
LEAST_BITS, MOST_DRAWN = 3, 2000


def dirichlet(run: Run, concentration: float, steps: int) -> Any:
    alpha = np.full(run.vocabulary, concentration / run.vocabulary)
    return cd.processes.dirichlet_rows(run.key, steps, alpha)


def plan(run: Run) -> Tree:
    shape = (run.steps, run.vocabulary)
    run.need(f"{14e-9 * run.steps * run.vocabulary:,.1f} GB of memory, for whole rows")

    def high_entropy(concentration: float) -> Job:
        def rows() -> np.ndarray:
            drawn = dirichlet(run, concentration, run.steps)
            return np.asarray(drawn.probs)[np.asarray(drawn.entropy) >= LEAST_BITS]

        return process_job(run, f"Dirichlet({concentration}/K) of high entropy", rows, shape)

    white = functools.partial(cd.processes.white_noise, run.key, *shape)
    return {
        "white noise": process_job(run, "white noise", white, shape),
        "Dirichlet": {f"α = {total:g}/K": high_entropy(total) for total in run.concentrations},
    }


def draw(run: Run, found: Tree, figure: Any) -> None:
    *above, left, right = drawing.several(figure, len(run.concentrations) + 2)
    for ax, total in zip(above, run.concentrations, strict=True):
        cd.plots.plot_three_buckets(dirichlet(run, total, min(run.steps, MOST_DRAWN)).probs, ax)
        drawing.title(ax, f"Fig. 12, α = {total:g}/K")
    drawing.curves(left, {"white noise": found["white noise"]}, "Fig. 11")
    drawing.curves(right, found["Dirichlet"], f"Fig. 12, the rows with H ≥ {LEAST_BITS} bits")


EXPERIMENT = Experiment("noise", __doc__, SETTINGS, plan, draw)

if __name__ == "__main__":
    EXPERIMENT.launch()
