"""How much of a study's time goes to the model and the counting: python -m benchmarks.study"""

import collections
import contextlib
import functools
import io
import tempfile
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import psutil
from absl import app, flags

from benchmarks import inputs, timing
from corrdim_jax.settings import DEFAULT_MODEL

TEXTS = flags.DEFINE_integer("texts", 200, "The number of texts.", lower_bound=2)
CHARACTERS = flags.DEFINE_integer("characters", 2000, "The length of each.", lower_bound=1000)
MODEL = flags.DEFINE_string("model", DEFAULT_MODEL, "A name on the Hub, or a folder.")
BOOK = flags.DEFINE_string("book", None, "What they are cut from. By default, Python's reference.")


def _run(folder: str, model: str) -> dict[str, float]:
    """Seconds by part, for the whole life of this process."""
    from corrdim_jax import measuring, texts
    from corrdim_jax.cli.main import main
    from corrdim_jax.models import weights

    seconds: dict[str, float] = collections.defaultdict(float)

    def clocked(function: Callable[..., Any], part: str) -> Callable[..., Any]:
        def call(*arguments: Any, **options: Any) -> Any:
            spent, answer = timing.timed(functools.partial(function, *arguments, **options))
            seconds[part] += spent
            return answer

        return call

    texts.run_windows = clocked(texts.run_windows, "model")
    weights.fill = clocked(weights.fill, "loading weights")
    measuring.count = clocked(measuring.count, "counting")
    line = ["measure", f"{folder}/corpus", f"--output={folder}/out", f"--model={model}"]
    with contextlib.redirect_stdout(io.StringIO()):
        if main([*line, "--noprogress"]):
            raise RuntimeError("Some text could not be measured.")
    seconds["model"] -= seconds["loading weights"]
    whole = time.time() - psutil.Process().create_time()
    return {**seconds, "the rest": whole - sum(seconds.values())}


def main(argv: Sequence[str]) -> None:
    text, size = inputs.prose(BOOK.value), CHARACTERS.value
    if len(text) < TEXTS.value * size:
        raise app.UsageError(f"The book has only {len(text):,} characters.")
    with tempfile.TemporaryDirectory() as folder:
        for i in range(TEXTS.value):
            path = Path(folder, "corpus", f"group-{i % 4}", f"{i}.txt")
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(text[i * size : (i + 1) * size], "utf-8")
        seconds = timing.in_fresh_process(_run, folder, MODEL.value)
    for part, spent in seconds.items():
        print(f"{part}: {spent:.1f} s, {spent / sum(seconds.values()):.1%}")


if __name__ == "__main__":
    app.run(main)
