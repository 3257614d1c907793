"""1809.01201, Supplement Figs. 1, 3c and 3d: do curves collapse under ε̃_d ln²N, or ε̃_d ln N?"""

import math
from typing import Any

import numpy as np

import corrdim_jax as cd
from experiments.common import drawing, grammars
from experiments.common.command import Experiment, Tree
from experiments.common.settings import Setting
from experiments.common.work import Run

SETTINGS = grammars.SETTINGS | dict(
    hidden=grammars.HIDDEN,
    sampler=grammars.SAMPLER,
    long_grammars=Setting(int, "Grammars at each point of Supplement Fig. 1.", 2, 4, 30),
    long_sentences=Setting(int, "Sentences from each of those.", 100, 2000, 5000),
)
POWERS, RESAMPLES = {"ln²N": 2, "ln N": 1}, 200
Curves = dict[int, np.ndarray]  # For each N, values as (temperatures, grammars).


def plan(run: Run) -> Tree:
    if min(len(run.hidden), len(run.temperatures)) < 2:
        raise cd.InputError("A collapse needs two or more of --hidden and of --temperatures.")
    long = dict(grammars=run.long_grammars, sentences=run.long_sentences, block_length=3)
    return {"W": grammars.grid(run, run.sampler, **long), "P": grammars.grid(run, "P")}


def quantities(found: Tree) -> dict[str, Curves]:
    def table(model: str, name: str) -> Curves:
        sweeps = map(grammars.points_of, found[model].values())
        return {points[0].point.hidden: np.array([x[name] for x in points]) for points in sweeps}

    steps = table("W", "hidden_differential_entropy")
    return {
        "δH_d(1)/ln N of W": {n: x[..., 0] / math.log(n) for n, x in steps.items()},
        "δH_d(2)/ln N of W": {n: x[..., 1] / math.log(n) for n, x in steps.items()},
        "Q₂/N³ of P": {n: x / n**3 for n, x in table("P", "q2").items()},
    }


def scatter(temperatures: list[float], curves: Curves, power: int) -> float:
    """The curves' root-mean-square spread where all overlap, as a share of their range."""
    places = {n: np.log(np.multiply(temperatures, math.log(n) ** power)) for n in curves}
    shared = np.linspace(places[max(curves)][0], places[min(curves)][-1])
    if shared[0] >= shared[-1]:
        return math.nan
    heights = np.array([np.interp(shared, places[n], curves[n].mean(1)) for n in curves])
    return float(np.sqrt(heights.var(0).mean()) / np.ptp(heights))


def compared(run: Run, curves: Curves) -> dict[str, float]:
    """The scatter under each power, and how often ln N wins when the grammars are resampled."""
    random, temperatures = np.random.default_rng(run.seed), sorted(run.temperatures)
    wins = 0
    for _ in range(RESAMPLES):
        drawn = {n: random.choice(x, x.shape[1], axis=1) for n, x in curves.items()}
        wins += scatter(temperatures, drawn, 1) < scatter(temperatures, drawn, 2)
    scatters = {name: scatter(temperatures, curves, power) for name, power in POWERS.items()}
    return {**scatters, "share of resamples that favour ln N": wins / RESAMPLES}


def derive(run: Run, found: Tree) -> Tree:
    sizes = sorted(run.hidden)
    subsets = {"all N": sizes, "smallest two": sizes[:2], "largest two": sizes[-2:]}

    def by_subset(curves: Curves) -> Tree:
        return {name: compared(run, {n: curves[n] for n in ns}) for name, ns in subsets.items()}

    return {"scatter": {name: by_subset(curves) for name, curves in quantities(found).items()}}


def draw(run: Run, found: Tree, figure: Any) -> None:
    columns = drawing.panels(figure, len(POWERS), 3).T
    for column, (name, curves) in zip(columns, quantities(found).items(), strict=True):
        for ax, (variable, power) in zip(column, POWERS.items(), strict=True):
            for n, values in curves.items():
                x = np.multiply(sorted(run.temperatures), math.log(n) ** power)
                (line,) = ax.semilogx(x, values.mean(1), "o-", ms=4, label=f"N = {n}")
                ax.vlines(x, *np.percentile(values, (20, 80), 1), color=line.get_color(), alpha=0.4)
            ax.set(xlabel=rf"$\tilde\epsilon_d$ {variable}", ylabel=name)
            drawing.title(ax, f"Scatter {found['scatter'][name]['all N'][variable]:.3f}")
    drawing.legend(columns[0, 0])


EXPERIMENT = Experiment("collapse", __doc__, SETTINGS, plan, draw, derive)

if __name__ == "__main__":
    EXPERIMENT.launch()
