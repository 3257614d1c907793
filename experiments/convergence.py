"""2405.06321, Figs. 9 and 10: the dimensions of many books, by length and by context."""

from typing import Any

from experiments.common import corpora, drawing, sources
from experiments.common.command import Experiment, Tree
from experiments.common.settings import Setting, only
from experiments.common.work import Run

PAPER_LENGTHS = [500, 1500, 5000, 15_000, 50_000, 150_000]
SETTINGS = sources.READING | dict(
    lengths=Setting(
        int, "Those of Fig. 9.", [300, 512], [500, 1536, 5000, 12_000, 24_000], PAPER_LENGTHS
    ),
    tokens=sources.tokens(1536)._replace(help="The length for Fig. 10."),
    contexts=sources.contexts([1], [1, 4, 16, 32]),
)


def plan(run: Run) -> Tree:
    books, model = sources.english_books(run), only("models", run.models)
    sweep = sources.context_sweep(run).items()
    return {
        "length": {f"N = {n:,}": corpora.study(run, books, model, tokens=n) for n in run.lengths},
        "context": {label: corpora.study(run, books, model, **window) for label, window in sweep},
    }


def draw(run: Run, found: Tree, figure: Any) -> None:
    ((left, right),) = drawing.panels(figure, 1, 2)
    drawing.groups(left, found["length"], "Fig. 9")
    heading = f"Fig. 10, N = {run.tokens:,}"
    drawing.groups(right, found["context"], heading, label=lambda x: x.replace(", ", "\n"))


EXPERIMENT = Experiment("convergence", __doc__, SETTINGS, plan, draw)

if __name__ == "__main__":
    EXPERIMENT.launch()
