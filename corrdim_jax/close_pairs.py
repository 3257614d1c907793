"""The closest pairs of a sequence, with their passages: what makes the small scales."""

from typing import Any, NamedTuple

import numpy as np

from corrdim_jax.errors import InputError, whole_number
from corrdim_jax.geometry import euclidean, fisher_rao
from corrdim_jax.pairs.closest import closest
from corrdim_jax.pairs.source import Source
from corrdim_jax.selection import choose_points
from corrdim_jax.settings import DEFAULT_BUCKETS, DEFAULT_ETA, FISHER_RAO
from corrdim_jax.trajectories import Trajectory

MOST_PAIRS = 10_000


class ClosePair(NamedTuple):
    """Two `positions` in a sequence, the distance between their rows, and the text at each."""

    distance: float
    positions: tuple[int, int]
    passages: tuple[str, str] | None = None

    def __str__(self) -> str:
        heading = "distance {:.4g} between positions {:,} and {:,}"
        lines = [f"  {passage!r}" for passage in self.passages or ()]
        return "\n".join([heading.format(self.distance, *self.positions), *lines])


def closest_pairs(
    probs: Any,
    count: int = 10,
    text: Any = None,
    model: Any = None,
    *,
    eta: float | None = DEFAULT_ETA,
    buckets: int | None = DEFAULT_BUCKETS,
    metric: str = FISHER_RAO,
    theiler: int = 0,
    duplicates: bool = False,
    logits: bool = False,
    progress: bool = True,
) -> list[ClosePair]:
    """The closest pairs, closest first. The other arguments are those of `measure`.

    Args:
        count: How many pairs, at most 10,000.
        text: What the trajectory was made from. Each pair then comes with its two passages.
        model: The model whose tokenizer reads `text`, if not the one that the trajectory names.
        duplicates: Includes the duplicates, which the fit leaves out.
    """
    count = whole_number("count", count, 1, MOST_PAIRS)
    if text is not None:
        if not isinstance(probs, Trajectory):
            raise InputError("Passages need a trajectory. Give one, or leave text out.")
        _passages(probs, text, probs.positions[:1], model)  # A wrong text fails before the search.
    chosen = choose_points(probs, eta, buckets, metric, theiler, logits)
    source = Source(chosen.points, chosen.positions, chosen.geometry, stretched=False)
    least = 0 if duplicates else int(source.bins_below(chosen.noise))
    rows = closest(source, chosen.settings["theiler"], count, least, progress)

    distance = fisher_rao if chosen.geometry == FISHER_RAO else euclidean
    distances = np.array([distance(*chosen.points[pair].astype(np.float64)) for pair in rows])
    order = np.argsort(distances, kind="stable")
    positions = chosen.positions[rows[order]]
    pairs = [
        ClosePair(float(length), (int(earlier), int(later)))
        for length, (earlier, later) in zip(distances[order], positions, strict=True)
    ]
    if text is None:
        return pairs
    shown = iter(_passages(probs, text, positions.ravel(), model))
    return [pair._replace(passages=(next(shown), next(shown))) for pair in pairs]


def _passages(trajectory: Trajectory, text: Any, positions: np.ndarray, model: Any) -> list[str]:
    from corrdim_jax.texts import passages  # Imports transformers.

    return passages(trajectory, text, positions.tolist(), model)
