"""Both papers: the dimension of a small GPT-2 as it learns a grammar, beside the exact one."""

import dataclasses
from pathlib import Path
from typing import Any

import jax
import numpy as np

import corrdim_jax as cd
from corrdim_jax import grammar
from corrdim_jax.settings import TRAINING
from experiments.common import drawing, exact, rates
from experiments.common.command import Experiment, Tree
from experiments.common.settings import Setting, fixed
from experiments.common.work import Job, Run, kept

SETTINGS = exact.SETTINGS | dict(
    x=fixed(float, "ε̃_d ln²N. The transition is near 1.", 0.1),
    training_sentences=Setting(int, "Other sentences, to learn from.", 500, 30_000, 1_000_000),
    steps=Setting(int, "Steps of training.", 20, 1000, 20_000),
    snapshots=Setting(int, "Models to measure, besides the untrained one.", 1, 10, 20),
)


def measure_snapshot(run: Run, folder: Path, step: int) -> cd.Measurement:
    """The model's rows at the very positions where the exact process has one."""
    _, _, sentences = exact.member(run, run.x)
    ids = np.append(sentences.observed, grammar.token_ids(sentences))  # An end opens a sentence.
    rows = cd.trajectory(folder, ids, revision=step, context=run.longest, stride=1, tokens=None)
    prefixes = np.concatenate([np.arange(length + 1) for length in sentences.lengths])
    # Without its origin, the loss is that of the selected rows.
    return cd.measure(dataclasses.replace(rows.select(prefixes <= run.longest), source={}), None)


def learn(run: Run) -> dict[int, cd.Measurement]:
    key, weights, sentences = exact.member(run, run.x)
    lesson = grammar.sample(jax.random.fold_in(key, 1), weights, run.training_sentences, model="P")
    folder = run.path("training", run.settings, "")
    sizes = dict(steps=run.steps, snapshots=run.snapshots, context=run.longest, seed=run.seed)
    history = cd.train(
        grammar.token_ids(lesson), folder, vocabulary=sentences.observed + 1, **sizes
    )

    def measured(step: int) -> cd.Measurement:
        path = run.path("snapshot", {**run.settings, "step": step})
        return kept(path, lambda: measure_snapshot(run, folder, step))

    return {snapshot.step: measured(snapshot.step) for snapshot in history}


def plan(run: Run) -> Tree:
    read = (run.snapshots + 1) * run.sentences * rates.WORDS_A_SENTENCE
    # A window that is only read costs a third of one that is learnt from.
    tokens = run.longest * (run.steps * TRAINING["batch"] + read / 3)
    step = f"train for {run.steps:,} steps, and measure {run.snapshots + 1} snapshots"
    training = Job(lambda: learn(run), {step: tokens * rates.SECONDS_A_TRAINED_TOKEN})
    return {"exact": exact.process(run, run.x), "step": training}


def derive(run: Run, found: Tree) -> Tree:
    models = {"exact": found["exact"], **found["step"]}
    return {"loss in bits": {name: result.mean_loss for name, result in models.items()}}


def draw(run: Run, found: Tree, figure: Any) -> None:
    ((left, middle, right),) = drawing.panels(figure, 1, 3)
    steps, results = list(found["step"]), list(found["step"].values())
    left.plot(steps, [result.mean_loss for result in results], "o-", label="GPT-2")
    left.set(xlabel="training step", ylabel="loss in bits a token")
    drawing.title(left, f"Model P, N = {run.hidden}, x = {run.x:g}")
    drawing.slopes(middle, steps, results)
    middle.set(xlabel="training step")
    for ax, name, label in [(left, "mean_loss", "exact"), (middle, "full_slope", "exact, full")]:
        ax.axhline(getattr(found["exact"], name), color="k", linestyle=":", label=label)
        drawing.legend(ax)
    shown = {f"step {step:,}": found["step"][step] for step in (steps[0], steps[1], steps[-1])}
    drawing.curves(right, {**shown, "exact": found["exact"]}, "The curves")


EXPERIMENT = Experiment("grammar_learning", __doc__, SETTINGS, plan, draw, derive)

if __name__ == "__main__":
    EXPERIMENT.launch()
