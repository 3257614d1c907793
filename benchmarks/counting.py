"""The race in counting pairs."""

import functools
import importlib.util
import pkgutil
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks import timing
from benchmarks.kernels import KERNELS, Kernel

TRIAL_POINTS = 2000
RADII = 64


def find_kernel(name: str) -> Kernel:
    """One of ours by its name, or a user's as `module:function`."""
    return KERNELS[name] if name in KERNELS else Kernel(pkgutil.resolve_name(name))


def _prepare(name: str, count: int, book: str | None, path: Path) -> dict[str, Any]:
    """Saves the points. Returns radii over the fitted range, and our curves to check answers by."""
    import corrdim_jax as cd
    from benchmarks.inputs import make_points

    points, metric = make_points(name, count, book)
    np.save(path, points)
    curves = [cd.correlation_integral(x, metric) for x in (points[:TRIAL_POINTS], points)]
    radii = np.geomspace(*cd.fit(curves[1]).fitted_radii, RADII)
    return {"metric": metric, "radii": radii, "curves": [(c.radii, c.counts) for c in curves]}


def check(answer: Any, radii: np.ndarray, curve: tuple[Any, Any], tolerance: float) -> None:
    """Each count must lie between ours just below and just above its radius."""
    low, high = (np.interp(radii * (1 + side), *curve) for side in (-tolerance, tolerance))
    wrong = ~((np.floor(low) <= answer) & (answer <= np.ceil(high)))
    if wrong.any():
        i = wrong.argmax()
        raise timing.Disagreement(
            f"it counts {answer[i]:,.0f} pairs below {radii[i]:.4g}, and we count from "
            f"{low[i]:,.0f} to {high[i]:,.0f}"
        )


def _time(name: str, path: Path, truth: dict[str, Any], most_seconds: float) -> dict[str, Any]:
    kernel, points, radii = find_kernel(name), np.load(path), truth["radii"]

    def job(points: np.ndarray, curve: tuple[Any, Any]) -> tuple[Any, Any]:
        call = functools.partial(kernel.count, points, truth["metric"], radii)
        if name == "product":
            return call, lambda _: None
        return call, lambda answer: check(np.asarray(answer), radii, curve, kernel.tolerance)

    try:
        record = timing.warm_up(*job(points[:TRIAL_POINTS], truth["curves"][0]))
        # Our own time for a small job is mostly fixed costs, so it says nothing of a large one.
        expected = record["trial_seconds"] * max(len(points) / TRIAL_POINTS, 1) ** 2
        if expected > most_seconds and not name.startswith(("ours", "product")):
            return {"skipped": f"it would take about {expected:.0f} s; raise --most_seconds"}
        return record | timing.best_time(*job(points, truth["curves"][1]))
    except timing.Disagreement as error:
        return {"disagrees": str(error)}


def race(
    name: str, count: int, kernels: Sequence[str], book: str | None, most_seconds: float
) -> Iterator[dict[str, Any]]:
    """A record for each kernel that takes the input."""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "points.npy")
        truth = timing.in_fresh_process(_prepare, name, count, book, path)
        for contender in kernels:
            kernel = find_kernel(contender)
            if truth["metric"] not in kernel.metrics:
                continue
            record: dict[str, Any] = {"input": name, "size": count, "contender": contender}
            if missing := [x for x in kernel.needs if not importlib.util.find_spec(x)]:
                record["skipped"] = f"{missing[0]} is not installed"
            else:
                record |= timing.in_fresh_process(_time, contender, path, truth, most_seconds)
            if "seconds" in record:
                record["ns_per_pair"] = 2e9 * record["seconds"] / (count * (count - 1))
            yield record
