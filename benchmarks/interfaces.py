"""Times each feature from Python and from the command: python -m benchmarks.interfaces"""

import contextlib
import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from absl import app, flags

import corrdim_jax as cd
from benchmarks import inputs, timing

LLAMA = "HuggingFaceTB/SmolLM2-135M"


class Feature(NamedTuple):
    """`call(size)` and `line` do the same job, on the files that `prepare(size, book)` writes."""

    sizes: tuple[int, int]
    prepare: Callable[[int, str | None], Any]
    call: Callable[[int], Any]
    line: str


def _text(size: int, book: str | None) -> None:
    Path("text.txt").write_text(inputs.prose(book), "utf-8")


def _symbols(size: int, book: str | None) -> None:
    Path("text.txt").write_text(inputs.prose(book)[:size], "utf-8")


def _rows(size: int, book: str | None) -> None:
    np.save("rows.npy", inputs.make_points("made-up", size, None)[0])


def _series(size: int, book: str | None) -> None:
    np.savetxt("series.csv", inputs.make_points("rossler", size, None)[0][:, 0])


def _results(size: int, book: str | None) -> None:
    for i, points in enumerate(np.random.default_rng(0).random((size, 300, 2))):
        cd.measure(points, None, None, "euclidean").save(f"{'ab'[i % 2]}/{i}.json")


def _reads(**options: Any) -> Callable[[int], Any]:
    def call(size: int) -> Any:
        model = cd.load_model(**options)
        return cd.measure_text(cd.read_text("text.txt"), model, tokens=size, progress=False)

    return call


def _train(size: int) -> Any:
    text = cd.read_text("text.txt")
    cd.train(text, "out", progress=False)
    return cd.measure_text(text, "out", progress=False)


def _embed(size: int) -> Any:
    points = cd.delay_embedding(np.loadtxt("series.csv"), 3)
    return cd.measure(points, None, None, "euclidean", progress=False)


def _compare(size: int) -> Any:
    return cd.compare(*([cd.load(path) for path in Path(g).iterdir()] for g in "ab"), "slope")


def _grammars(size: int) -> Any:
    import jax

    point = cd.grammar.Point(30, 0.05, "W", grammars=size)
    return cd.grammar.measure_point(jax.random.key(0), point, progress=False)


READ = "measure text.txt --tokens={size} --noprogress"
FEATURES = {
    "GPT-2": Feature((500, 8000), _text, _reads(), READ),
    "Llama": Feature((500, 5000), _text, _reads(name=LLAMA), f"{READ} --model={LLAMA}"),
    "bridge": Feature((500, 3000), _text, _reads(bridge=True), f"{READ} --bridge"),
    "train": Feature((5000, 50_000), _symbols, _train, "train text.txt --output=out --noprogress"),
    "rows": Feature(
        (1000, 30_000), _rows, lambda _: cd.measure(np.load("rows.npy")), "points rows.npy"
    ),
    "series": Feature((1000, 50_000), _series, _embed, "points series.csv --embedding=3"),
    "compare": Feature((10, 200), _results, _compare, "compare a b --quantity=slope"),
    "grammar": Feature(
        (4, 300),
        lambda *_: None,
        _grammars,
        "grammar --model=W --hidden=30 --deep_temperature=0.05 --grammars={size} --noprogress",
    ),
}
NAMES = flags.DEFINE_list("features", list(FEATURES), "What to time.")
BOOK = flags.DEFINE_string("book", None, "The text. By default, Python's language reference.")


def _prepare(name: str, size: int, book: str | None) -> None:
    FEATURES[name].prepare(size, book)


def _call_twice(name: str, size: int) -> list[float]:
    seconds = []
    for _ in range(2):
        seconds.append(timing.timed(lambda: FEATURES[name].call(size))[0])
        shutil.rmtree("out", ignore_errors=True)
    return seconds


def _command(line: str) -> float:
    """Runs it, and returns its peak memory in GB."""
    arguments = [sys.executable, "-m", "corrdim_jax", *line.split()]
    with subprocess.Popen(
        arguments, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
    ) as process:
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise RuntimeError(f"`corrdim-jax {line}` failed.")
    shutil.rmtree("out", ignore_errors=True)
    return usage.ru_maxrss * (1024 if sys.platform == "linux" else 1) / 1e9


def main(argv: Sequence[str]) -> None:
    if unknown := set(NAMES.value) - set(FEATURES):
        raise app.UsageError(f"{min(unknown)} is unknown. Choose from: {', '.join(FEATURES)}.")
    book = BOOK.value and os.path.abspath(BOOK.value)
    print("| feature | size | first call | second call | command | peak GB |\n" + "|---" * 6 + "|")
    for name in NAMES.value:
        for size in FEATURES[name].sizes:
            with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
                timing.in_fresh_process(_prepare, name, size, book)
                first, second = timing.in_fresh_process(_call_twice, name, size)
                line = FEATURES[name].line.format(size=size)
                if size == FEATURES[name].sizes[0]:
                    _command(line)  # Fills the command's cache of kernels.
                seconds, peak = timing.timed(lambda line=line: _command(line))
            figures = f"{first:.1f} | {second:.2f} | {seconds:.1f} | {peak:.1f}"
            print(f"| {name} | {size:,} | {figures} |", flush=True)


if __name__ == "__main__":
    app.run(main)
