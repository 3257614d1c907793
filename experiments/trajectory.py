"""2405.06321, Figs. 2, 3a and 3b: a book's trajectory, and its curve by eta and by length."""

from typing import Any

import corrdim_jax as cd
from experiments.common import books, drawing, sources
from experiments.common.command import Experiment, Tree
from experiments.common.settings import Setting, fixed
from experiments.common.work import Run

LENGTHS = [500, 3000, 24_000]
SETTINGS = dict(
    **books.SETTINGS,
    tokens=sources.tokens(150_000),
    etas=fixed(float, "Thresholds on a row's largest probability.", [1.0, 0.9, 0.7, 0.5]),
    eta_tokens=Setting(int, "The positions that the sweep over eta takes.", 512, 24_000, 150_000),
    lengths=Setting(int, "Shorter lengths to measure too.", [300], LENGTHS, LENGTHS),
)
VIEWS = {
    "Fig. 2": dict(xlim=(0, 1), ylim=(0, 0.6)),
    "Fig. 2, where both words are unlikely": dict(xlim=(0, 0.1), ylim=(0, 0.03)),
    "Fig. 2, where the first dominates": dict(xlim=(0.6, 1), ylim=(0, 0.24)),
}


def plan(run: Run) -> Tree:
    book = books.Book.of(run)
    lengths = sorted({min(length, run.tokens) for length in [*run.lengths, run.tokens]})
    return {
        "trajectory": book.rows(),
        "eta": {f"η = {eta:g}": book.measure(run.eta_tokens, eta=eta) for eta in run.etas},
        "length": {f"N = {length:,}": book.measure(length) for length in lengths},
    }


def draw(run: Run, found: Tree, figure: Any) -> None:
    above, below = drawing.panels(figure, 2, 3)
    rows, words = found["trajectory"], run.words.split("|")
    # Dots are sized by their number, so the sparse corner is drawn from its own rows.
    corner = rows.select(top_word=words[0]) if (rows.probability_of(words[0]) > 0.5).any() else rows
    for ax, shown in zip([*above, below[0]], [rows, rows, corner, rows], strict=True):
        cd.plots.plot_two_words(shown, *words, ax=ax)
    for ax, (heading, limits) in zip(above, VIEWS.items(), strict=True):
        ax.set(xscale="linear", yscale="linear", **limits)
        ax.get_legend().remove()
        drawing.title(ax, heading)
    drawing.title(below[0], "Fig. 2, on log axes")
    drawing.curves(below[1], found["eta"], f"Fig. 3a, N = {min(run.eta_tokens, run.tokens):,}")
    drawing.curves(below[2], found["length"], "Fig. 3b")


EXPERIMENT = Experiment("trajectory", __doc__, SETTINGS, plan, draw)

if __name__ == "__main__":
    EXPERIMENT.launch()
