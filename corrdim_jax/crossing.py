"""Cross counts: the pairs that have one point in each of two sequences."""

from typing import Any

import numpy as np

from corrdim_jax import limits
from corrdim_jax.errors import InputError
from corrdim_jax.measuring import count_chosen
from corrdim_jax.pairs.curve import Curve
from corrdim_jax.selection import Chosen, choose_points
from corrdim_jax.settings import DEFAULT_BUCKETS, DEFAULT_ETA, FISHER_RAO
from corrdim_jax.trajectories import Trajectory


def cross(
    first: Any,
    second: Any,
    eta: float | None = DEFAULT_ETA,
    buckets: int | None = DEFAULT_BUCKETS,
    metric: str = FISHER_RAO,
    theiler: int = 0,
    *,
    logits: bool = False,
    backend: str | None = None,
    distributed: bool = False,
    progress: bool = True,
) -> Curve:
    """The curve of the pairs between two trajectories, or two arrays of rows. `fit` fits it.

    The arguments are those of `measure`, except that `theiler=0` keeps every pair, even of equal
    positions. A window is for two readings of one text.
    """
    _require_one_space(first, second)
    one, other = (
        choose_points(rows, eta, buckets, metric, theiler, logits, backend)
        for rows in (first, second)
    )
    chosen = _joined(one, other)
    options: dict[str, Any] = dict(backend=backend, distributed=distributed, progress=progress)
    return count_chosen(chosen, split=len(one.points), **options)


def _require_one_space(first: Any, second: Any) -> None:
    if isinstance(first, Trajectory) and isinstance(second, Trajectory):
        if _weights_of(first) != _weights_of(second):
            models = ("{model} at {revision:.12}".format(**x.settings) for x in (first, second))
            raise InputError(
                "The trajectories are from different models, {} and {}, so a distance between "
                "their rows would compare the models. Make both with one model.".format(*models)
            )
    elif getattr(first, "ndim", 0) >= 2 and getattr(second, "ndim", 0) >= 2:
        _require_one_width(first, second)  # Buckets would hide two different vocabularies.


def _weights_of(rows: Trajectory) -> tuple[str, int | None]:
    made = rows.settings
    return made["revision"], made["seed"] if made.get("random_weights") else None


def _require_one_width(first: Any, second: Any) -> None:
    if first.shape[-1] != second.shape[-1]:
        raise InputError(
            f"The first rows have {first.shape[-1]:,} columns and the second {second.shape[-1]:,}. "
            "Give rows over one vocabulary, in the same number of buckets."
        )


def _joined(one: Chosen, other: Chosen) -> Chosen:
    """One sequence after the other. A setting in which they differ holds both values."""
    _require_one_width(one.points, other.points)
    limits.require_shape(len(one.points) + len(other.points), one.points.shape[1])
    limits.require_memory(one.points.nbytes + other.points.nbytes, "Joining the two sequences")
    settings: dict[str, Any] = {"cross": True}
    for name in one.settings | other.settings:
        values = [part.settings[name] for part in (one, other) if name in part.settings]
        settings[name] = values[0] if values[0] == values[-1] else values
    rows = one.source["rows"] + other.source["rows"]
    return one._replace(
        points=np.concatenate([one.points, other.points]),
        positions=np.concatenate([one.positions, other.positions]),
        noise=max(one.noise, other.noise),
        settings=settings,
        source={"first": one.source, "second": other.source, "rows": rows},
        notes=list(dict.fromkeys(one.notes + other.notes)),
    )
