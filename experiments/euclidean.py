"""2405.06321, Fig. 14: the Euclidean distance beside the Fisher-Rao, for networks and books."""

from pathlib import Path
from typing import Any

from experiments.common import books, drawing, networks, sources
from experiments.common.command import Experiment, Tree
from experiments.common.work import Run

SETTINGS = books.SETTINGS | networks.SETTINGS | dict(tokens=sources.tokens(6144))
METRICS = ("fisher-rao", "euclidean")


def plan(run: Run) -> Tree:
    wanted = "three long books (the paper has Project Gutenberg 996, 11100 and 12587)"
    read = [books.Book.of(run, x) for x in sources.texts(run, sources.ENGLISH[:3], wanted, 3)]
    return {
        "networks": {
            name: {metric: networks.fits(run, name, metric) for metric in METRICS}
            for name in networks.growers(run)
        },
        "books": {x.file: {metric: x.measure(metric=metric) for metric in METRICS} for x in read},
    }


def draw(run: Run, found: Tree, figure: Any) -> None:
    shown = [
        (name, {metric: fits[metric]["straight part"] for metric in METRICS})
        for name, fits in found["networks"].items()
    ]
    shown += [(Path(file).name, results) for file, results in found["books"].items()]
    for ax, (name, results) in zip(drawing.several(figure, len(shown)), shown, strict=True):
        drawing.curves(ax, results, f"Fig. 14, {name}")


EXPERIMENT = Experiment("euclidean", __doc__, SETTINGS, plan, draw)

if __name__ == "__main__":
    EXPERIMENT.launch()
