"""The interval's coverage and the estimator's bias: python -m benchmarks.calibration"""

import math
import sys
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import jax
import numpy as np
from absl import app, flags, logging
from scipy import special

import corrdim_jax as cd
from corrdim_jax import processes
from corrdim_jax.errors import one_of, whole_number
from corrdim_jax.estimate.interval import CONFIDENCE


class Known(NamedTuple):
    """A process whose dimension is known, and how to measure it."""

    draw: Callable[[Any, int], Any]
    dimension: float
    metric: str = "euclidean"
    theiler: int = 0


def _cube(dimension: int) -> Known:
    return Known(lambda key, steps: processes.uniform_cube(key, steps, dimension), dimension)


def _simplex(words: int) -> Known:
    alpha = [2] * words
    return Known(
        lambda key, steps: processes.dirichlet_noise(key, steps, alpha), words - 1, "fisher-rao"
    )


KNOWN = {
    "cantor": Known(processes.cantor_set, math.log(2, 3)),
    "henon": Known(processes.henon_map, 1.21),
    "sierpinski": Known(processes.sierpinski_triangle, math.log2(3)),
    "lorenz": Known(processes.lorenz_flow, 2.05, theiler=10),
    **{f"cube-{dimension}": _cube(dimension) for dimension in (1, 2, 4, 6, 8, 12)},
    **{f"dirichlet-{words}": _simplex(words) for words in (3, 6, 9, 13)},
}


class Coverage(NamedTuple):
    """Over many seeds: the slopes' mean and standard deviation, the share of intervals that hold
    that mean, and their mean width over the width that the deviation calls for."""

    mean: float
    deviation: float
    covered: float
    width: float


def measure_seeds(name: str, points: int, seeds: int) -> list[cd.Measurement]:
    draw, _, metric, theiler = KNOWN[name]
    return [
        cd.measure(draw(jax.random.key(seed), points), None, None, metric, theiler, progress=False)
        for seed in range(seeds)
    ]


def coverage(results: Sequence[cd.Measurement]) -> Coverage:
    slopes = np.array([result.slope for result in results])
    low, high = np.array([result.interval for result in results]).T
    mean, deviation = slopes.mean(), slopes.std(ddof=1)
    called_for = 2 * special.ndtri((1 + CONFIDENCE) / 2) * deviation
    covered = np.mean((low <= mean) & (mean <= high))
    return Coverage(mean, deviation, covered, np.mean(high - low) / called_for)


def _coverage_cell(name: str, results: Sequence[cd.Measurement]) -> str:
    return "{:.3f} ± {:.3f}: {:.0%}, {:.2f}×".format(*coverage(results))


def _bias_cell(name: str, results: Sequence[cd.Measurement]) -> str:
    mean = np.mean([result.slope for result in results])
    return f"{mean:.2f} ({mean / KNOWN[name].dimension - 1:+.1%})"


TABLES = {"coverage": _coverage_cell, "bias": _bias_cell}


def main(argv: Sequence[str]) -> None:
    values = flags.FLAGS
    logging.set_verbosity(logging.WARNING)  # JAX's search for devices would break up the table.
    try:
        names = [one_of("processes", name, KNOWN) for name in values.processes]
        sizes = [whole_number("points", size, 500) for size in values.points]
    except cd.InputError as error:
        sys.exit(str(error))
    print("| process | dimension |", *(f"{size:,} points |" for size in sizes))
    print("|---" * (len(sizes) + 2) + "|")
    for name in names:
        cells = [TABLES[values.table](name, measure_seeds(name, n, values.seeds)) for n in sizes]
        print(f"| {name} | {KNOWN[name].dimension:.3g} |", *(f"{x} |" for x in cells), flush=True)


if __name__ == "__main__":
    flags.DEFINE_enum("table", "coverage", list(TABLES), "What to print, in Markdown.")
    flags.DEFINE_list("processes", list(KNOWN), "The rows.")
    flags.DEFINE_multi_integer("points", 2000, "A column. Repeat the flag for more.")
    flags.DEFINE_integer("seeds", 100, "Runs for each cell.", lower_bound=2)
    app.run(main)
