"""2405.06321, Fig. 3c: a book's curve as the model's context shrinks to one token."""

import dataclasses
from typing import Any

from experiments.common import books, drawing, sources
from experiments.common.command import Experiment, Tree
from experiments.common.work import Run

SETTINGS = dict(
    **books.SETTINGS, tokens=sources.tokens(3072), contexts=sources.contexts([1], [1, 4, 16])
)


def plan(run: Run) -> Tree:
    book = books.Book.of(run)
    sweep = sources.context_sweep(run).items()
    return {label: dataclasses.replace(book, **window).measure() for label, window in sweep}


def draw(run: Run, found: Tree, figure: Any) -> None:
    ((ax,),) = drawing.panels(figure, 1, 1)
    figure.set_size_inches(6, 5)
    drawing.curves(ax, found, f"Fig. 3c, N = {run.tokens:,}")


EXPERIMENT = Experiment("context", __doc__, SETTINGS, plan, draw)

if __name__ == "__main__":
    EXPERIMENT.launch()
