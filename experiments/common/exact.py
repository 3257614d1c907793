"""The exact next-token process of one grammar of model P, measured as a text would be."""

import dataclasses
import math
from typing import Any

import numpy as np

import corrdim_jax as cd
from corrdim_jax import grammar
from corrdim_jax.errors import whole_number
from corrdim_jax.grammar_defaults import LONGEST_PREFIX
from experiments.common import rates
from experiments.common.settings import SEED, Setting
from experiments.common.work import Job, Run, kept

SETTINGS = dict(
    hidden=Setting(int, "N, the number of hidden symbols.", 10, 20, 40),
    sentences=Setting(int, "The sentences that are measured.", 100, 400, 5000),
    longest=Setting(int, "Longer prefixes give no row.", 16, 64, LONGEST_PREFIX),
    seed=SEED,
)


def member(run: Run, x: float, index: int = 0) -> tuple[Any, grammar.Grammar, grammar.Sentences]:
    """A key, the grammar at x = ε̃_d ln²N, and the sentences that the key draws from it."""
    temperature = x / math.log(whole_number("hidden", run.hidden, 2)) ** 2
    key, weights = grammar.member(run.key, grammar.Point(run.hidden, temperature), index)
    return key, weights, grammar.sample(key, weights, run.sentences, model="P")


def identity(run: Run, x: float, index: int = 0) -> dict[str, Any]:
    return {"x": x, "index": index, **{name: run.settings[name] for name in SETTINGS}}


def process(run: Run, x: float, index: int = 0) -> Job:
    """Every row is kept: eta would drop those where a sentence is likely to end."""

    def measure() -> cd.Measurement:
        _, weights, sentences = member(run, x, index)
        rows, outcomes, _ = grammar.next_tokens(weights, sentences, longest=run.longest)
        loss = -np.log2(rows[np.arange(len(rows)), outcomes]).mean()
        result = cd.measure(rows, eta=None)
        return dataclasses.replace(result, source={**result.source, "mean_loss": float(loss)})

    step = f"parse {run.sentences:,} sentences of grammar {index} at x={x:g}"
    return Job(
        lambda: kept(run.path("exact", identity(run, x, index)), measure),
        {step: rates.parsing(run.sentences, run.hidden)},
    )
