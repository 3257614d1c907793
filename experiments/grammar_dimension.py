"""Both papers: the dimension of a grammar's exact next-token process, across the transition."""

from typing import Any

from experiments.common import drawing, exact
from experiments.common.command import Experiment, Tree
from experiments.common.reports import Group
from experiments.common.settings import Setting
from experiments.common.work import Job, Run

PLACES = [0.001, 0.01, 0.1, 1.0, 10.0, 100.0]
SETTINGS = exact.SETTINGS | dict(
    x=Setting(float, "Values of ε̃_d ln²N. The transition is near 1.", [0.1, 10.0], PLACES, PLACES),
    grammars=Setting(int, "Grammars at each of them.", 1, 4, 120),
)


def plan(run: Run) -> Tree:
    def ensemble(x: float) -> Job:
        jobs = [exact.process(run, x, index) for index in range(run.grammars)]
        seconds = sum(sum(job.costs.values()) for job in jobs)
        step = f"parse {run.sentences:,} sentences of each of {run.grammars} grammars at x={x:g}"
        return Job(lambda: Group([job.compute() for job in jobs], []), {step: seconds})

    return {f"x = {x}": ensemble(x) for x in sorted(run.x)}


def draw(run: Run, found: Tree, figure: Any) -> None:
    ((left, right),) = drawing.panels(figure, 1, 2)
    drawing.groups(left, found, f"Model P, N = {run.hidden}", lambda x: x.removeprefix("x = "))
    left.set(xlabel=r"$x = \tilde\epsilon_d \, \ln^2 N$")
    drawing.curves(right, {x: group.results[0] for x, group in found.items()}, "The first grammar")


EXPERIMENT = Experiment("grammar_dimension", __doc__, SETTINGS, plan, draw)

if __name__ == "__main__":
    EXPERIMENT.launch()
