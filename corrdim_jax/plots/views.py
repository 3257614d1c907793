"""A trajectory seen in a plane: on two words, or in three buckets."""

import math
from typing import Any

import numpy as np
from scipy import special

from corrdim_jax.errors import InputError
from corrdim_jax.geometry import to_buckets
from corrdim_jax.inputs.points import blocks_of, checked_distributions
from corrdim_jax.plots.figures import axes_or_new, keep_as_text
from corrdim_jax.trajectories import Trajectory

SIZE = (6.0, 5.6)
LOW_ENTROPY, HIGH_ENTROPY = 2, 3  # In bits: the paper's local and global fractals.
CORNERS = np.array([[0, 0], [1, 0], [0.5, math.sqrt(3) / 2]])


def plot_two_words(
    trajectory: Trajectory, first: str | int, second: str | int, ax: Any = None
) -> Any:
    """Draws each row at its probabilities of two words, on log axes, coloured by its entropy.

    The trajectory must have been made with both among its `words`.
    """
    if not isinstance(trajectory, Trajectory):
        raise InputError(
            f"Two words are read off a trajectory, not a {type(trajectory).__name__}. Make one "
            f"with words={[first, second]}."
        )
    places = np.column_stack([trajectory.probability_of(word) for word in (first, second)])
    ax = axes_or_new(ax, SIZE)
    ax.set(xscale="log", yscale="log")
    ax.set(xlabel=f"probability of {first!r}", ylabel=f"probability of {second!r}")
    keep_as_text([ax.xaxis.label, ax.yaxis.label])
    _draw_by_entropy(ax, np.where(places > 0, places, np.nan), trajectory.entropy)
    return ax


def plot_three_buckets(probs: Any, ax: Any = None) -> Any:
    """Draws rows in a triangle, with their columns summed by index modulo 3, coloured by entropy.

    `probs` is a trajectory, rows of distributions or an iterator of blocks. A trajectory's columns
    are its buckets, not its tokens, but its entropies are those of the whole vocabulary.
    """
    is_trajectory = isinstance(probs, Trajectory)
    places, entropies, rows = [], [], 0
    for block in blocks_of(probs.probs if is_trajectory else probs):
        block = checked_distributions(block, rows)
        places.append(to_buckets(block, 3) @ CORNERS[: block.shape[1]])
        if not is_trajectory:
            entropies.append(special.entr(block).sum(axis=1) / math.log(2))
        rows += len(block)
    if not rows:
        raise InputError("There are no rows to draw. Give at least one distribution.")
    ax = axes_or_new(ax, SIZE)
    entropy = probs.entropy if is_trajectory else np.concatenate(entropies)
    _draw_by_entropy(ax, np.concatenate(places), entropy)
    ax.fill(*CORNERS.T, fill=False, edgecolor="0.5", linewidth=0.8)
    for i, (corner, rise) in enumerate(zip(CORNERS, (-10, -10, 8), strict=True)):
        where = {"textcoords": "offset points", "ha": "center", "va": "center"}
        ax.annotate(f"{i} mod 3", corner, (0, rise), **where)
    ax.set_aspect("equal")
    ax.set_axis_off()
    return ax


def _draw_by_entropy(ax: Any, places: np.ndarray, entropy: np.ndarray) -> None:
    low, high = entropy < LOW_ENTROPY, entropy >= HIGH_ENTROPY
    groups = [
        (high, "tab:orange", f"H ≥ {HIGH_ENTROPY} bits"),
        (~low & ~high, "tab:gray", f"{LOW_ENTROPY} ≤ H < {HIGH_ENTROPY}"),
        (low, "tab:green", f"H < {LOW_ENTROPY} bits"),
    ]
    size = float(np.clip(250 / math.sqrt(len(places) + 1), 0.7, 5))
    for chosen, colour, label in groups:
        if chosen.any():
            # Markers of a line draw far quicker than a scatter, and pixels keep a PDF small.
            dots = {"markersize": size, "markeredgewidth": 0, "alpha": 0.7, "rasterized": True}
            ax.plot(*places[chosen].T, "o", color=colour, label=label, **dots)
    ax.legend(loc="upper left", fontsize="small", markerscale=6 / size)
