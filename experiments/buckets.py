"""2405.06321, Fig. 6: a book's dimension against the number of buckets, up to whole rows."""

import dataclasses
from typing import Any

from experiments.common import books, drawing, sources
from experiments.common.command import Experiment, Tree
from experiments.common.settings import Setting
from experiments.common.work import Run

COUNTS = [100, 300, 1000, 3000, 10_000]
SETTINGS = books.SETTINGS | dict(
    tokens=sources.tokens(6144),
    buckets=Setting(int, "Numbers of buckets, to set beside whole rows.", [100], COUNTS, COUNTS),
)


def plan(run: Run) -> Tree:
    book = dataclasses.replace(books.Book.of(run), buckets=None)
    run.need(f"{14e-9 * run.tokens * 50_257:,.1f} GB of memory, for whole rows of GPT-2")
    counts = {f"{count:,}": count for count in sorted(run.buckets)} | {"whole": None}
    return {"buckets": {label: book.measure(buckets=count) for label, count in counts.items()}}


def draw(run: Run, found: Tree, figure: Any) -> None:
    ((left, right),) = drawing.panels(figure, 1, 2)
    drawing.slopes(left, list(found["buckets"]), list(found["buckets"].values()))
    left.set(xlabel="buckets M")
    drawing.title(left, f"Fig. 6, N = {run.tokens:,}")
    drawing.legend(left, loc="lower right")
    drawing.curves(right, found["buckets"], "The curves")


EXPERIMENT = Experiment("buckets", __doc__, SETTINGS, plan, draw)

if __name__ == "__main__":
    EXPERIMENT.launch()
