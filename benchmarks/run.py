"""Races corrdim-jax against its peers: python -m benchmarks.run"""

import sys
from collections.abc import Iterator, Sequence
from typing import Any

from absl import app, flags

from benchmarks import counting, grammars, report, texts, timing
from benchmarks.kernels import KERNELS
from corrdim_jax import settings
from corrdim_jax.errors import InputError, one_of, whole_number

INPUTS = flags.DEFINE_list(
    "inputs",
    "real,duplicates,noise,lorenz",
    "Points to count: real, duplicates, made-up, noise, lorenz or rossler. NAME:SIZE sets a size.",
)
SIZES = flags.DEFINE_list("sizes", "2000,20000", "Numbers of points.")
CONTENDERS = flags.DEFINE_list(
    "kernels",
    "product,corrdim,torch,scipy",
    f"Who races us: any of {', '.join(KERNELS)}, or your own as module:function.",
)
TOKENS = flags.DEFINE_list("tokens", "3000", "Lengths of text to race on. Empty for none.")
MODELS = flags.DEFINE_list("models", settings.DEFAULT_MODEL, "The models that read those texts.")
GRAMMARS = flags.DEFINE_list(
    "grammars", "", "Samplers to race, each with its sentences, as in P:200000,W:28000."
)
BOOK = flags.DEFINE_string("book", None, "The text. By default, Python's language reference.")
MOST_SECONDS = flags.DEFINE_float("most_seconds", 120, "Skip a peer that would take longer.")
OUTPUT = flags.DEFINE_string("output", "benchmark.json", "Where to write the records.")


def _size(flag: str, text: str) -> int:
    return whole_number(flag, int(text) if text.isdigit() else text, 500)


def _races() -> list[Iterator[dict[str, Any]]]:
    """Every flag is checked here, before any race starts."""
    from benchmarks.inputs import NAMES

    kernels = list(dict.fromkeys(["ours", *CONTENDERS.value]))
    for name in kernels:
        try:
            counting.find_kernel(name if ":" in name else one_of("kernels", name, KERNELS))
        except (ImportError, AttributeError) as error:
            raise InputError(f"kernels={name} cannot be imported: {error}.") from error
    races = []
    for entry in INPUTS.value:
        name, _, own_size = entry.partition(":")
        for size in [own_size] if own_size else SIZES.value:
            shape = one_of("inputs", name, NAMES), _size("sizes", size)
            races.append(counting.race(*shape, kernels, BOOK.value, MOST_SECONDS.value))
    for model in MODELS.value:
        races += [texts.race(_size("tokens", tokens), BOOK.value, model) for tokens in TOKENS.value]
    for entry in GRAMMARS.value:
        name, _, sentences = entry.partition(":")
        model = one_of("grammars", name, grammars.FIELDS)
        races.append(grammars.race(model, _size("grammars", sentences)))
    return races


def main(argv: Sequence[str]) -> int:
    try:
        records = (record for race in _races() for record in race)
        facts = {"hardware": timing.in_fresh_process(timing.hardware), "book": BOOK.value}
        return report.publish(records, facts, OUTPUT.value)
    except InputError as error:
        sys.exit(str(error))


if __name__ == "__main__":
    app.run(main)
