"""From points, rows or a trajectory to a result: selection, counting and the fit, joined."""

import dataclasses
import math
from typing import Any

import numpy as np

from corrdim_jax import files, limits
from corrdim_jax.errors import InputError
from corrdim_jax.estimate.fit import checked_range, estimate
from corrdim_jax.inputs import points as inputs
from corrdim_jax.pairs.count import count
from corrdim_jax.pairs.curve import Curve
from corrdim_jax.results import Measurement, current_versions, load_result
from corrdim_jax.selection import Chosen, checked_settings, choose_points
from corrdim_jax.settings import (
    DEFAULT_BUCKETS,
    DEFAULT_ETA,
    DEFAULT_SHARES,
    EUCLIDEAN,
    FISHER_RAO,
    LOG_PROBABILITY,
)
from corrdim_jax.trajectories import Trajectory, is_trajectory, load_trajectory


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
        metric: "fisher-rao", "euclidean", or "log-probability": Euclidean between the rows' logs.
        radii: Where to count. By default, every step of 0.05% at which the count changes.
        theiler: Only pairs more than this many rows apart count.
        backend: The histogram: "xla", "private" or "one-hot". By default it suits the device.
        distributed: Shares the work among the processes of `jax.distributed`, each of which must
            make the same call.
        progress: Shows a bar on standard error, once the work has taken a second.
    """
    theiler = checked_settings(None, None, metric, theiler, backend)["theiler"]
    radii = None if radii is None else checked_radii(radii)
    matrix = inputs.as_matrix(points)
    if len(matrix) < theiler + 2:
        raise InputError(
            f"{len(matrix):,} points have no pair more than theiler={theiler} steps apart. Give "
            f"at least {theiler + 2:,}."
        )
    size = matrix.size * inputs.working_dtype(matrix.dtype).itemsize
    limits.require_memory(size, f"{len(matrix):,} points")
    matrix = (inputs.checked_points if metric == EUCLIDEAN else inputs.checked_distributions)(
        matrix
    )
    if metric == LOG_PROBABILITY:
        matrix = inputs.checked_logs(inputs.logarithms(matrix))
    curve = count(
        matrix,
        np.arange(len(matrix)),
        FISHER_RAO if metric == FISHER_RAO else EUCLIDEAN,
        theiler,
        radii=radii,
        backend=backend,
        distributed=distributed,
        progress=progress,
    )
    return dataclasses.replace(curve, settings={**curve.settings, "metric": metric})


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
        metric: "fisher-rao", "euclidean", or "log-probability": Euclidean between the rows' logs.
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
    chosen = choose_points(probs, eta, buckets, metric, theiler, logits, options.get("backend"))
    return count_chosen(chosen, **options)


def count_chosen(chosen: Chosen, **options: Any) -> Curve:
    """The curve of chosen points, in which a model's rounding does not set two rows apart."""

    def count_by(metric: str) -> Curve:
        return count(chosen.points, chosen.positions, metric, chosen.settings["theiler"], **options)

    curve = count_by(chosen.geometry)
    # No Euclidean distance exceeds the Fisher-Rao one, so most curves need no second count.
    if curve.radii[0] < chosen.noise:
        judge = count_by(FISHER_RAO) if chosen.settings["metric"] == EUCLIDEAN else curve
        duplicates = judge.at(np.array([chosen.noise])).cell_counts[:, 0]
        curve = dataclasses.replace(curve, cell_duplicates=duplicates)
    return dataclasses.replace(
        curve, settings=chosen.settings, source=chosen.source, notes=chosen.notes
    )


def load(path: files.PathLike) -> Measurement | Trajectory:
    """Opens a saved result or a saved trajectory. Nothing is unpickled."""
    return load_trajectory(path) if is_trajectory(path) else load_result(path)


def checked_fit_settings(shares: Any, between: Any, plateau: Any) -> dict[str, Any]:
    """The settings of a fit, as plain values."""
    low, high = checked_range("shares", shares, 1)
    if high < 10 * low * (1 - 1e-9):
        raise InputError(f"shares={shares!r} spans less than one decade of C. Widen it.")
    if between is not None:
        # JSON has no infinity.
        between = [min(end, 1e300) for end in checked_range("between", between, math.inf)]
    return {"shares": [low, high], "between": between, "plateau": bool(plateau)}


def checked_radii(radii: Any, most: int = limits.MOST_RADII, rising: bool = False) -> np.ndarray:
    """Up to `most` distances as a float64 array. `rising` ones are also finite and above 0."""
    try:
        if np.size(radii) > most:
            raise ValueError(f"there are {np.size(radii):,}")
        array = np.array(radii, np.float64, ndmin=1)
        if array.ndim != 1 or not array.size or not (array >= 0).all():
            raise ValueError("they are empty, nested, negative or NaN")
        if rising and not (np.isfinite(array).all() and (np.diff(array, prepend=0) > 0).all()):
            raise ValueError("they are out of order, infinite or 0")
    except (TypeError, ValueError) as error:
        raise InputError(
            f"The radii cannot be used: {error}. Give a list of 1 to {most:,} "
            f"{'rising ' * rising}distances."
        ) from error
    return array
