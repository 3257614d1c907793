"""Times the estimators and the plots, as multiples of the plain count of the same rows."""

import functools
import io
import json
from collections.abc import Callable
from typing import Any

import numpy as np
from absl import app, flags
from matplotlib.figure import Figure
from scipy import special

import corrdim_jax as cd
from benchmarks import inputs, timing
from corrdim_jax import plots
from corrdim_jax.close_pairs import closest_pairs
from corrdim_jax.crossing import cross
from corrdim_jax.estimate.moments import pointwise_dimensions
from corrdim_jax.measuring import count_rows
from corrdim_jax.neighbours import MOST_RADII, pointwise
from corrdim_jax.settings import FISHER_RAO, LOG_PROBABILITY

INPUTS = flags.DEFINE_list(
    "inputs",
    ["made-up:4000", "made-up:20000", "lorenz:10000", "lorenz:50000"],
    f"NAME:POINTS, where NAME is a .npy file of distributions or one of {', '.join(inputs.NAMES)}.",
)
BOOK = flags.DEFINE_string("book", None, "The text that real rows are made from.")
REPEATS = flags.DEFINE_integer("repeats", 3, "The best of so many runs counts.", lower_bound=1)


def draw(plot: Callable[..., Any], *subject: Any) -> None:
    plot(*subject, ax=Figure().subplots()).figure.savefig(io.BytesIO(), format="png")


def features(points: np.ndarray, metric: str) -> dict[str, Callable[[], Any]]:
    """The plain count comes first. All take the same path from rows to points."""
    settings = {"eta": None, "buckets": None, "metric": metric, "progress": False}
    result, each = cd.measure(points, **settings), pointwise(points, **settings)
    radii = np.geomspace(*result.fitted_radii, MOST_RADII)
    calls = {
        "plain count": lambda: count_rows(points, theiler=0, **settings),
        "pointwise": lambda: pointwise(points, **settings),
        f"pointwise, {MOST_RADII} radii": lambda: pointwise(points, radii=radii, **settings),
        "closest 100 pairs": lambda: closest_pairs(points, 100, **settings),
        "cross of the halves": lambda: cross(*np.array_split(points, 2), **settings),
        "pointwise dimensions": lambda: pointwise_dimensions(each.radii, each.counts),
        "D_3": lambda: each.generalised(3),
        "local slopes": result.local_slopes,
        "Takens": result.takens,
        "by length": result.by_length,
        "card": result._repr_html_,
    }
    for plot in (plots.plot_curves, plots.plot_local_slopes, plots.plot_by_length):
        calls[plot.__name__] = functools.partial(draw, plot, result)
    if metric == FISHER_RAO:
        top, entropy = points.max(axis=1), special.entr(points).sum(axis=1) / np.log(2)
        arrays = points, np.arange(len(points)), points.argmax(axis=1), top, entropy, entropy
        rows = cd.Trajectory(*arrays, points.shape[1], {}, {}, [], {})
        calls["select by entropy"] = lambda: rows.select(entropy_above=float(np.median(entropy)))
        by_logs = {**settings, "metric": LOG_PROBABILITY}
        calls["log-probability count"] = lambda: count_rows(points, theiler=0, **by_logs)
        calls["plot_three_buckets"] = functools.partial(draw, plots.plot_three_buckets, rows)
        calls["plot_two_words"] = functools.partial(draw, plots.plot_two_words, rows, 11, 26)
    return calls


def main(_: list[str]) -> None:
    print(json.dumps(timing.hardware()))
    for entry in INPUTS.value:
        name, _, size = entry.rpartition(":")
        if not size.isdigit() or not (name in inputs.NAMES or name.endswith(".npy")):
            raise app.UsageError(f"--inputs has {entry!r}. Give NAME:POINTS, as --help says.")
        if name.endswith(".npy"):
            points, metric = np.array(np.load(name, mmap_mode="r")[: int(size)]), FISHER_RAO
        else:
            points, metric = inputs.make_points(name, int(size), BOOK.value)
        calls = features(points, metric)
        # Taking turns spreads a busy spell of the machine over all of them.
        rounds = [[timing.timed(x)[0] for x in calls.values()] for _ in range(REPEATS.value)]
        best = np.min(rounds, axis=0)
        print(f"\n| {name}, {len(points):,} points | seconds | × plain count |\n|---|---|---|")
        for feature, seconds in zip(calls, best, strict=True):
            print(f"| {feature} | {seconds:.3f} | {seconds / best[0]:.2f} |", flush=True)


if __name__ == "__main__":
    app.run(main)
