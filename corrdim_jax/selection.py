"""From rows or a trajectory to the points that are counted."""

import numbers
from typing import Any, NamedTuple

import numpy as np

from corrdim_jax import limits
from corrdim_jax.errors import InputError, one_of, whole_number
from corrdim_jax.estimate.levels import points_needed
from corrdim_jax.geometry import selected, to_buckets
from corrdim_jax.inputs import points as inputs
from corrdim_jax.pairs.backends import choose_backend
from corrdim_jax.settings import DEFAULT_BUCKETS, EUCLIDEAN, FISHER_RAO, LOG_PROBABILITY, METRICS
from corrdim_jax.trajectories import Trajectory

# A model's rows for one context differ by rounding, by less than this Fisher-Rao distance.
MODEL_NOISE = 1e-4


class Chosen(NamedTuple):
    """Checked points at rising `positions`, and what a result says of how they were come by."""

    points: np.ndarray
    positions: np.ndarray
    settings: dict[str, Any]
    source: dict[str, Any]
    notes: list[str]
    noise: float  # Pairs closer than this are one context, rounded in two ways.

    @property
    def geometry(self) -> str:
        """The distance between `points`: Fisher-Rao, or else Euclidean."""
        return FISHER_RAO if self.settings["metric"] == FISHER_RAO else EUCLIDEAN


def choose_points(
    probs: Any, eta: Any, buckets: Any, metric: Any, theiler: Any, logits: bool, backend: Any = None
) -> Chosen:
    """Checks the settings of `measure`, and applies its selection and its buckets."""
    settings = checked_settings(eta, buckets, metric, theiler, backend)
    eta, buckets, theiler = settings["eta"], settings["buckets"], settings["theiler"]
    if isinstance(probs, Trajectory):
        settings["buckets"], notes = _buckets_for(probs, buckets)
        chosen, noise = selected(probs.top_probability, eta), MODEL_NOISE
        held = probs.probs
        if metric == LOG_PROBABILITY:
            # Each of the logs that a bucket sums may be off by as much.
            held, noise = _log_probs_of(probs), noise * probs.vocabulary / held.shape[1] ** 0.5
        limits.require_memory(int(chosen.sum()) * held[:1].nbytes, "The selected rows")
        points = to_buckets(held[chosen], settings["buckets"])
        positions, notes = probs.positions[chosen], probs.notes + notes
        source = {**probs.origin, "rows_made_with": probs.versions}
        settings = {**probs.settings, **settings}
    else:
        points, positions, source = inputs.select_rows(
            inputs.blocks_of(probs), eta=eta, buckets=buckets, logits=logits, metric=metric
        )
        notes, noise = [], 0.0
        settings["logits"] = bool(logits)
    if "selection" in settings and len(points) < points_needed():
        raise InputError(
            f"The selection has {len(probs):,} rows, eta={eta} keeps {len(points):,} of them, and "
            f"a fit needs {points_needed():,}. Select more, or turn eta off."
        )
    require_points(len(points), source["rows"], eta, theiler)
    return Chosen(points, positions, settings, source, notes, noise)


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


def _log_probs_of(trajectory: Trajectory) -> np.ndarray:
    if trajectory.log_probs is None:
        raise InputError(
            f"The {LOG_PROBABILITY} metric needs the logs of whole rows, which this trajectory "
            "does not hold. Make it again, with log_probs."
        )
    return inputs.checked_logs(trajectory.log_probs)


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
