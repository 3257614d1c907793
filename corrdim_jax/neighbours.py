"""Each point's neighbours: pointwise dimensions, and the generalised dimensions D_q."""

import dataclasses
import functools
from typing import Any

import numpy as np

from corrdim_jax import limits
from corrdim_jax.errors import InputError
from corrdim_jax.estimate import moments
from corrdim_jax.estimate.levels import bracket
from corrdim_jax.measuring import checked_fit_settings, checked_radii
from corrdim_jax.pairs.curve import spans_a_decade
from corrdim_jax.pairs.per_point import count_neighbours, sampled_counts
from corrdim_jax.pairs.source import Source
from corrdim_jax.selection import choose_points
from corrdim_jax.settings import (
    DEFAULT_BUCKETS,
    DEFAULT_ETA,
    DEFAULT_SHARES,
    FISHER_RAO,
    LEAST_PAIRS,
)

MOST_RADII = 64
DEFAULT_RADII = 32  # One word of the reducer.
LEAST_SAMPLED_PAIRS = 10


@dataclasses.dataclass(frozen=True, eq=False, repr=False)
class Pointwise:
    """Point i has `counts[i, k]` of its `partners[i]` strictly closer than `radii[k]`.

    Attributes:
        radii: Rising distances.
        counts: Neighbours, without duplicates and outside the Theiler window.
        partners: The points that could have been neighbours, on the same terms.
        duplicates: The duplicates of each point, outside the window.
        positions: The place of each point in the sequence, before selection.
        settings: The arguments that decide the numbers.
        notes: Cautions about the input.
    """

    radii: np.ndarray
    counts: np.ndarray
    partners: np.ndarray
    duplicates: np.ndarray
    positions: np.ndarray
    settings: dict[str, Any]
    notes: list[str]

    def __repr__(self) -> str:
        return f"Pointwise({len(self.counts):,} points, {len(self.radii)} radii)"

    @functools.cached_property
    def dimensions(self) -> np.ndarray:
        """Each point's slope of log count against log ε, from 10 neighbours up.

        It is NaN for a point whose count does not then grow threefold.
        """
        return moments.pointwise_dimensions(self.radii, self.counts)

    def sums(self, q: float) -> np.ndarray:
        """C_q at each radius, or NaN where there are too few neighbours. C_2 is the fit's C."""
        return moments.generalised_sums(self.counts, self.partners, q)

    def generalised(self, q: float) -> float:
        """The generalised dimension D_q. Larger q weighs denser regions more, and D_2 is ν."""
        return moments.generalised_dimension(self.radii, self.sums(q), q)


def pointwise(
    probs: Any,
    eta: float | None = DEFAULT_ETA,
    buckets: int | None = DEFAULT_BUCKETS,
    metric: str = FISHER_RAO,
    theiler: int = 0,
    *,
    shares: tuple[float, float] = DEFAULT_SHARES,
    radii: Any = None,
    logits: bool = False,
    progress: bool = True,
) -> Pointwise:
    """Counts the neighbours of every point. The other arguments are those of `measure`.

    Args:
        shares: The range of C over which 32 radii are spread, as a sample of the points places it.
        radii: Up to 64 rising distances to count at instead.
    """
    shares = checked_fit_settings(shares, None, False)["shares"]
    radii = None if radii is None else checked_radii(radii, MOST_RADII, rising=True)
    chosen = choose_points(probs, eta, buckets, metric, theiler, logits)
    points, positions, theiler = chosen.points, chosen.positions, chosen.settings["theiler"]
    columns = DEFAULT_RADII if radii is None else len(radii)
    limits.require_memory(32 * len(points) * columns, f"The counts of {len(points):,} points")

    later = len(points) - np.searchsorted(positions, positions.astype(np.int64) + theiler, "right")
    partners = np.searchsorted(positions, positions - theiler) + later
    source = Source(points, positions, chosen.geometry, stretched=False)
    floor = int(source.bins_below(chosen.noise))
    if radii is None:
        bins = _spread_bins(source, theiler, floor, shares, int(later.sum()))
        radii = source.edges[bins - 1]
    else:
        bins = source.bins_below(radii)
    duplicates, counts = count_neighbours(source, theiler, floor, bins, progress)
    partners -= duplicates
    return Pointwise(radii, counts, partners, duplicates, positions, chosen.settings, chosen.notes)


def _spread_bins(
    source: Source, theiler: int, floor: int, shares: tuple[float, float], pairs: int
) -> np.ndarray:
    """The bins below each of the radii at which a sample's C rises in even steps of its log."""
    sampled = sampled_counts(source, theiler)
    below = sampled[floor:].cumsum()
    distinct = pairs * below[-1] / max(sampled.sum(), 1)
    if not spans_a_decade(shares[0] * distinct, shares[1] * distinct):
        raise InputError(
            f"{len(source.points):,} points give about {distinct:,.0f} distinct pairs outside the "
            f"window of theiler={theiler}, too few for one decade of C. Give a longer or less "
            "repetitive sequence, lower theiler, or raise the top of shares."
        )
    lowest = max(shares[0], LEAST_PAIRS / distinct, LEAST_SAMPLED_PAIRS / below[-1])
    levels = np.geomspace(min(lowest, shares[1]), shares[1], DEFAULT_RADII)
    return floor + 1 + np.unique(bracket(below, levels * below[-1])[1])
