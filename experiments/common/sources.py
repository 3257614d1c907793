"""The texts and models that the first paper's experiments read."""

import functools
import importlib.resources
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import corrdim_jax as cd
from corrdim_jax.studies import corpus
from experiments.common.rates import DISTIL, SMALL, XL
from experiments.common.settings import Setting, fixed
from experiments.common.work import Run

SAMPLES = Path(__file__).resolve().parents[3] / "shared" / "texts"
ENGLISH = ["don-quixote.txt", "modern-philosophy-latin1.txt", "man-who-laughs.txt", "moby-dick.txt"]
DEMO = str(importlib.resources.files("corrdim_jax") / "data" / "demo.txt")

READING = dict(
    texts=fixed(str, "Files or folders of your own texts.", []),
    models=Setting(str, "Names on the Hugging Face Hub, or folders.", [DISTIL], [SMALL], [XL]),
    dtype=fixed(str, "That of the model's weights.", "float32"),
    skip=Setting(int, "Tokens to pass over at the start of a text.", 128, 50_000, 50_000),
    context=Setting(int, "The most tokens that a row sees.", 128, 512, 512),
    stride=Setting(int, "Rows from each window. A sweep over context uses 1.", 64, 256, 1),
)


def tokens(laptop: int, paper: int = 150_000) -> Setting:
    return Setting(int, "The positions of a text to measure.", 512, laptop, paper)


def contexts(quick: list[int], laptop: list[int]) -> Setting:
    paper = [2**power for power in range(9) if 2**power >= laptop[0]]
    return Setting(int, "Contexts to set beside --context.", quick, laptop, paper)


def context_sweep(run: Run) -> dict[str, dict[str, Any]]:
    """The windows of a sweep over context, by label. It ends with the run's own, for reference."""
    sweep = {}
    for context in run.contexts:
        sweep[f"c = {context}"] = dict(context=context, stride=1)
        # GPT-2's first position is degenerate, and a start token takes that place.
        if context == 1 and (run.dry or opened(run.models[0], run.dtype).start_token is not None):
            sweep["c = 1, bos"] = dict(context=1, stride=1, bos=True)
    label = f"c = {run.context}" + f", stride {run.stride}" * (run.stride > 1)
    return {**sweep, label: dict(context=run.context, stride=run.stride)}


def grouped(run: Run, paths: Sequence[str]) -> dict[str, list[str]]:
    """The given files and those below the given folders, by the subfolder that holds them."""
    groups: dict[str, list[str]] = {}
    for file, group, error in corpus.find(paths, passed_over=[run.output]):
        if error:
            raise error
        groups.setdefault(group, []).append(file)
    return groups


def samples(run: Run, names: Sequence[str]) -> list[str]:
    """The sample books beside the checkout, which only `laptop` falls back on."""
    return [str(SAMPLES / name) for name in names if run.scale == "laptop" and SAMPLES.is_dir()]


def lacking(run: Run, flag: str, wanted: str, count: int) -> list[str]:
    """Stops a run that has no input. A dry run goes on, with names for the files."""
    if not run.dry:
        raise cd.InputError(f"--scale={run.scale} needs {wanted}. Give your own with --{flag}.")
    run.need(f"--{flag}: {wanted}")
    return [f"{flag} {i + 1}" for i in range(count)]


def texts(run: Run, names: Sequence[str], wanted: str, count: int) -> list[str]:
    """The user's texts, or else the scale's own. The paper read `count`, described by `wanted`."""
    own = [file for group in grouped(run, run.texts).values() for file in group]
    found = own or ([DEMO] if run.scale == "quick" else samples(run, names))
    for file in found:
        run.need(f"the text {file}")
    return found or lacking(run, "texts", wanted, count)


def english_books(run: Run) -> list[str]:
    return texts(run, ENGLISH, "long English books (the paper has 80, from Project Gutenberg)", 80)


@functools.lru_cache(maxsize=1)
def opened(name: str, dtype: str, **options: Any) -> cd.LanguageModel:
    """A model whose weights are read when first needed, and dropped when the next is opened."""
    return cd.LanguageModel(name, dtype, **options)
