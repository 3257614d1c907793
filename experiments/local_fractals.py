"""2405.06321, Figs. 7 and 8: the rows that one word dominates, against noise and by context."""

import dataclasses
import functools
from typing import Any

import numpy as np

import corrdim_jax as cd
from experiments.common import books, drawing, sources
from experiments.common.command import Experiment, Tree
from experiments.common.settings import SEED, Setting
from experiments.common.work import Job, Run, process_job

COMMON, WORDS = ",| of| to", ",| of| to| as| be| the"
SETTINGS = books.SETTINGS | dict(
    tokens=sources.tokens(150_000)._replace(help="The length for Fig. 7."),
    sweep_tokens=Setting(int, "The length for Fig. 8.", 512, 24_576, 100_000),
    contexts=sources.contexts([4], [4]),
    top_words=Setting(str, "The tokens of Fig. 8, with | between them.", ",| of", COMMON, WORDS),
    steps=Setting(int, "Draws of Dirichlet noise.", 500, 10_000, 10_000),
    seed=SEED,
)
VOCABULARY, MOST_BITS = 50_257, 3


@functools.cache
def noise(run: Run) -> np.ndarray:
    """The paper's Dirichlet rows in the book's buckets, where the first word dominates."""
    alpha = np.r_[3, 0.2, np.full(VOCABULARY - 2, 2.2e-5)]
    rows = cd.processes.dirichlet_rows(run.key, run.steps, alpha, books.DEFAULT_BUCKETS)
    return np.asarray(rows.probs)[np.asarray((rows.top_token == 0) & (rows.entropy < MOST_BITS))]


def region(run: Run) -> dict[str, Any]:
    return dict(top_word=run.words.split("|")[0], entropy_below=MOST_BITS)


def plan(run: Run) -> Tree:
    book, shape = books.Book.of(run), (run.steps, books.DEFAULT_BUCKETS)

    def by_word(window: dict[str, Any]) -> dict[str, Job]:
        read = dataclasses.replace(book, tokens=run.sweep_tokens, **window)
        return {
            repr(word): read.measure(select=dict(top_word=word, probability_above=0.5), eta=None)
            for word in run.top_words.split("|")
        }

    return {
        "trajectory": book.rows(),
        "book": book.measure(select=region(run), eta=None),
        "Dirichlet": process_job(run, "the local Dirichlet", lambda: noise(run), shape),
        "context": {label: by_word(x) for label, x in sources.context_sweep(run).items()},
    }


def draw(run: Run, found: Tree, figure: Any) -> None:
    words, sweep = [repr(word) for word in run.top_words.split("|")], found["context"]
    axes = drawing.several(figure, 3 + len(words))
    local, pair = found["trajectory"].select(**region(run)), run.words.split("|")
    views = {
        f"the book, on {pair[0]!r} and {pair[1]!r}": [local.probability_of(x) for x in pair],
        "Dirichlet noise": noise(run)[:, :2].T,
    }
    for ax, (name, places) in zip(axes, views.items(), strict=False):
        ax.plot(*places, ".", color="tab:green", markersize=2)
        ax.set(xlim=(0, 1), ylim=(0, 0.5), xlabel="first word's probability", ylabel="second's")
        drawing.title(ax, f"Fig. 7, {name}")
    drawing.curves(axes[2], {name: found[name] for name in ("book", "Dirichlet")}, "Fig. 7")
    for ax, word in zip(axes[3:], words, strict=True):
        drawing.curves(ax, {label: sweep[label][word] for label in sweep}, f"Fig. 8, {word}")


EXPERIMENT = Experiment("local_fractals", __doc__, SETTINGS, plan, draw)

if __name__ == "__main__":
    EXPERIMENT.launch()
