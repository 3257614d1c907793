"""From points, rows or a trajectory to a result: selection, counting and the fit, joined."""

import dataclasses
import math
import numbers
from typing import Any

import numpy as np

from corrdim_jax import files, limits
from corrdim_jax.errors import InputError, one_of, whole_number
from corrdim_jax.estimate.fit import checked_range, estimate
from corrdim_jax.estimate.levels import points_needed
from corrdim_jax.geometry import selected, to_buckets
from corrdim_jax.inputs import points as inputs
from corrdim_jax.pairs.backends import choose_backend
from corrdim_jax.pairs.count import count
from corrdim_jax.pairs.curve import Curve
from corrdim_jax.results import Measurement, current_versions, load_result
from corrdim_jax.settings import DEFAULT_BUCKETS, DEFAULT_ETA, DEFAULT_SHARES, FISHER_RAO, METRICS
from corrdim_jax.trajectories import Trajectory, is_trajectory, load_trajectory

# A model's rows for one context differ by rounding, by less than this Fisher-Rao distance.
MODEL_NOISE = 1e-4


def correlation_integral(
    points: Any,
    metric: str = FISHER_RAO,
    radii: Any = None,
    theiler: int = 0,
    *,
    backend: str | None = None,
    distributed: bool = False,
    progress: bool = True,
) -> Curve:
    """Counts the pairs of points below each radius, with no selection and no buckets.

    Args:
        points: One point a row. For the Fisher-Rao distance, each row is a distribution.
        metric: "fisher-rao" or "euclidean".
        radii: Where to count. By default, every step of 0.05% at which the count changes.
        theiler: Only pairs more than this many rows apart count.
        backend: The histogram: "xla", "private" or "one-hot". By default it suits the device.
        distributed: Shares the work among the processes of `jax.distributed`, each of which must
            make the same call.
        progress: Shows a bar on standard error, once the work has taken a second.
    """
    theiler = checked_settings(None, None, metric, theiler, backend)["theiler"]
    radii = None if radii is None else _checked_radii(radii)
    matrix = inputs.as_matrix(points)
    if len(matrix) < theiler + 2:
        raise InputError(
            f"{len(matrix):,} points have no pair more than theiler={theiler} steps apart. Give "
            f"at least {theiler + 2:,}."
        )
    size = matrix.size * inputs.working_dtype(matrix.dtype).itemsize
    limits.require_memory(size, f"{len(matrix):,} points")
    check = inputs.checked_distributions if metric == FISHER_RAO else inputs.checked_points
    return count(
        check(matrix),
        np.arange(len(matrix)),
        metric,
        theiler,
        radii=radii,
        backend=backend,
        distributed=distributed,
        progress=progress,
    )


def fit(
    curve: Curve,
    shares: tuple[float, float] = DEFAULT_SHARES,
    between: tuple[float, float] | None = None,
    plateau: bool = False,
) -> Measurement:
    """Fits a line to log C against log ε, at 64 levels of C, with the duplicates left out.

    Args:
        curve: From `correlation_integral`, or a result's own.
        shares: The range of C to fit. It never reaches below 100 pairs.
        between: A range of radii to fit instead.
        plateau: Fits the longest straight run of levels in the range. It finds a confident line in
            almost any curve, so use it only where a plateau is expected.
    """
    if not isinstance(curve, Curve):
        raise InputError("fit takes a curve: result.curve, or what correlation_integral returns.")
    fitting = checked_fit_settings(shares, between, plateau)
    found, settings = estimate(curve, **fitting), {**curve.settings, **fitting}
    return Measurement(
        **vars(found), settings=settings, source=curve.source, versions={**current_versions()}
    )


def measure(
    probs: Any,
    eta: float | None = DEFAULT_ETA,
    buckets: int | None = DEFAULT_BUCKETS,
    metric: str = FISHER_RAO,
    theiler: int = 0,
    *,
    logits: bool = False,
    backend: str | None = None,
    distributed: bool = False,
    progress: bool = True,
) -> Measurement:
    """Measures the correlation dimension of a sequence of distributions.

    Args:
        probs: Rows of distributions, an iterator of blocks of such rows, or a trajectory. With the
            Euclidean metric, no `eta` and no buckets, the rows may be any points.
        eta: Keeps the rows whose largest probability is below it (η). None keeps all.
        buckets: Sums probabilities by index modulo this number (M). None keeps whole rows.
        metric: "fisher-rao" or "euclidean".
        theiler: Only pairs more than this many steps apart, before selection, count.
        logits: The rows are logits or log-probabilities.
        backend: As in `correlation_integral`.
        distributed: As in `correlation_integral`.
        progress: As in `correlation_integral`.
    """
    options: dict[str, Any] = dict(backend=backend, distributed=distributed, progress=progress)
    return fit(count_rows(probs, eta, buckets, metric, theiler, logits=logits, **options))


def count_rows(
    probs: Any,
    eta: Any,
    buckets: Any,
    metric: str,
    theiler: int,
    logits: bool = False,
    **options: Any,
) -> Curve:
    """All of `measure` but the fit. `options` go to the count."""
    settings = checked_settings(eta, buckets, metric, theiler, options.get("backend"))
    eta, buckets, theiler = settings["eta"], settings["buckets"], settings["theiler"]
    if isinstance(probs, Trajectory):
        settings["buckets"], notes = _buckets_for(probs, buckets)
        chosen = selected(probs.top_probability, eta)
        limits.require_memory(int(chosen.sum()) * probs.probs[0].nbytes, "The selected rows")
        points = to_buckets(probs.probs[chosen], settings["buckets"])
        positions, notes = probs.positions[chosen], probs.notes + notes
        source = {**probs.source, "rows": len(probs), "rows_made_with": probs.versions}
        settings = {**probs.settings, **settings}
    else:
        free = metric != FISHER_RAO and eta is None
        points, positions, rows, sha256 = inputs.select_rows(
            inputs.blocks_of(probs), eta=eta, buckets=buckets, logits=logits, free=free
        )
        source, notes = {"sha256": sha256, "rows": rows}, []
        settings["logits"] = bool(logits)
    require_points(len(points), source["rows"], eta, theiler)

    def count_by(metric: str) -> Curve:
        return count(points, positions, metric, theiler, **options)

    curve = count_by(metric)
    # No Euclidean distance exceeds the Fisher-Rao one, so most curves need no second count.
    if isinstance(probs, Trajectory) and curve.radii[0] < MODEL_NOISE:
        by_fisher_rao = curve if metric == FISHER_RAO else count_by(FISHER_RAO)
        duplicates = by_fisher_rao.at(np.array([MODEL_NOISE])).cell_counts[:, 0]
        curve = dataclasses.replace(curve, cell_duplicates=duplicates)
    return dataclasses.replace(curve, settings=settings, source=source, notes=notes)


def load(path: files.PathLike) -> Measurement | Trajectory:
    """Opens a saved result or a saved trajectory. Nothing is unpickled."""
    return load_trajectory(path) if is_trajectory(path) else load_result(path)


def checked_settings(
    eta: Any, buckets: Any, metric: Any, theiler: Any, backend: Any
) -> dict[str, Any]:
    """The settings of a count, as plain values. The back end changes no number, so is left out."""
    if eta is not None and not (isinstance(eta, numbers.Real) and 0 < float(eta) <= 1):
        raise InputError(f"eta={eta!r} is out of range. Give more than 0 and at most 1, or none.")
    choose_backend(backend, "cpu")
    return {
        "eta": None if eta is None else float(eta),
        "buckets": limits.checked_buckets(buckets),
        "metric": one_of("metric", metric, METRICS),
        "theiler": whole_number("theiler", theiler, 0, limits.MOST_POSITION),
    }


def checked_fit_settings(shares: Any, between: Any, plateau: Any) -> dict[str, Any]:
    """The settings of a fit, as plain values."""
    low, high = checked_range("shares", shares, 1)
    if high < 10 * low * (1 - 1e-9):
        raise InputError(f"shares={shares!r} spans less than one decade of C. Widen it.")
    if between is not None:
        # JSON has no infinity.
        between = [min(end, 1e300) for end in checked_range("between", between, math.inf)]
    return {"shares": [low, high], "between": between, "plateau": bool(plateau)}


def require_points(kept: int, rows: int, eta: float | None, theiler: int = 0) -> None:
    """Refuses a sequence that is too short to fit, before it is counted."""
    needed = points_needed(theiler=theiler)
    if rows < needed:
        window = f" with theiler={theiler}" if theiler else ""
        raise InputError(
            f"There are only {rows:,} points, and a fit needs {needed:,}{window}. Give a longer "
            f"sequence{', or lower theiler' if theiler else ''}."
        )
    if kept < points_needed():
        raise InputError(
            f"Only {kept:,} of {rows:,} positions have a largest probability below eta={eta}, and "
            f"a fit needs {points_needed():,}. Give a longer sequence, or raise eta."
        )


def _checked_radii(radii: Any) -> np.ndarray:
    try:
        if np.size(radii) > limits.MOST_RADII:
            raise ValueError(f"there are {np.size(radii):,}")
        array = np.array(radii, np.float64, ndmin=1)
        if array.ndim != 1 or not array.size or not (array >= 0).all():
            raise ValueError("they are empty, nested, negative or NaN")
    except (TypeError, ValueError) as error:
        raise InputError(
            f"The radii cannot be used: {error}. Give a list of 1 to {limits.MOST_RADII:,} "
            "distances."
        ) from error
    return array


def _buckets_for(trajectory: Trajectory, buckets: int | None) -> tuple[int | None, list[str]]:
    """The buckets to measure a trajectory with, and a note if they are not those asked for."""
    held = trajectory.probs.shape[1]
    if held == trajectory.vocabulary or (buckets and held % buckets == 0):
        return buckets, []
    if buckets == DEFAULT_BUCKETS:
        return held, [f"The trajectory was made with {held:,} buckets, so those were measured."]
    raise InputError(
        f"buckets={buckets} cannot be had from a trajectory of {held:,} buckets. Give a divisor "
        f"of {held:,}, or make the trajectory again with buckets={buckets}."
    )
