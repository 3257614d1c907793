"""Points of the second paper's grid, which are kept between runs and shared between scripts."""

import dataclasses
import zipfile
from pathlib import Path
from typing import Any

import numpy as np

from corrdim_jax import files, grammar
from corrdim_jax.errors import whole_number
from corrdim_jax.grammar_defaults import CHAIN, GRAMMARS, PROBABILISTIC, PROPOSALS, SENTENCES
from experiments.common import rates
from experiments.common.settings import SEED, Setting, fixed
from experiments.common.work import Job, Run, kept, leaves


def temperatures(count: int) -> list[float]:
    return [float(f"{x:.3g}") for x in np.logspace(-3.5, 0.5, count)]


SIZES = [10, 20, 40, 80]
SETTINGS = dict(
    temperatures=Setting(
        float, "Deep temperatures, ε̃_d.", temperatures(3), temperatures(9), temperatures(20)
    ),
    grammars=Setting(int, "Grammars at each point of model W.", 3, 30, GRAMMARS),
    p_grammars=Setting(int, "Grammars at each point of model P.", 3, 60, 300),
    sentences=Setting(int, "Sentences from each grammar.", 100, SENTENCES, SENTENCES),
    proposals=Setting(int, "The length of the paper's chain.", 5, PROPOSALS, PROPOSALS),
    seed=SEED,
)
HIDDEN = Setting(int, "N, the numbers of hidden symbols.", [5, 10], SIZES, SIZES)
ONE_HIDDEN = Setting(int, "N, the number of hidden symbols.", 10, 40, 40)
SAMPLER = fixed(str, f"What stands for model W: any of {', '.join(grammar.MODELS[1:])}.", CHAIN)


def point(run: Run, model: str, hidden: int, temperature: float, **changes: Any) -> Job:
    whole_number("hidden", hidden, 2)  # The figures divide by ln N.
    count = run.p_grammars if model == PROBABILISTIC else run.grammars
    sizes = dict(grammars=count, sentences=run.sentences, proposals=run.proposals) | changes
    at = grammar.Point(hidden, temperature, model, **sizes)

    def load(path: Path) -> grammar.Statistics:
        with files.reading(path), zipfile.ZipFile(path) as archive:
            read = np.lib.format.read_array
            arrays = {Path(name).stem: read(archive.open(name)) for name in archive.namelist()}
        return grammar.Statistics(at, arrays)

    def save(statistics: grammar.Statistics, path: Path) -> None:
        with files.writing(path) as file:
            np.savez(file, **statistics.per_grammar)

    def measure() -> grammar.Statistics:
        path = run.path("grammars", {**dataclasses.asdict(at), "seed": run.seed}, ".npz")
        return kept(path, lambda: grammar.measure_point(run.key, at, progress=True), load, save)

    step = (
        f"sample {at.grammars:,} grammars of {at.sentences:,} sentences, {model}, N={hidden}, "
        f"T={at.observed:,}, temperature {temperature:g}"
    )
    return Job(measure, {step: rates.sampling(at)})


def sweep(run: Run, model: str, hidden: int, **changes: Any) -> dict[str, Job]:
    """A point for each temperature, from the coldest."""
    return {str(x): point(run, model, hidden, x, **changes) for x in sorted(run.temperatures)}


def grid(run: Run, model: str, **changes: Any) -> dict[str, dict[str, Job]]:
    return {f"N = {n}": sweep(run, model, n, **changes) for n in sorted(run.hidden)}


def points_of(found: dict[str, Any]) -> list[grammar.Statistics]:
    return [statistics for _, statistics in leaves(found)]
