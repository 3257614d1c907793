"""The correlation integral, as counts of pairs below each radius."""

import dataclasses
from typing import Any

import numpy as np

from corrdim_jax.geometry import chord_to_distance
from corrdim_jax.pairs.grid import FINE_BITS, Grid
from corrdim_jax.settings import LEAST_PAIRS

HALF_BIN = 2.0 ** -(FINE_BITS + 2)  # Of the widest fine bin, as a share of the distance.


@dataclasses.dataclass(frozen=True, eq=False, repr=False)
class Curve:
    """`counts[i]` pairs of `pairs` lie strictly below `radii[i]`, `duplicates` included.

    The `cell_` arrays split the same numbers by pair of stretches (see `pairs.stretches`).
    `settings`, `source` and `notes` say how the points were come by, and pass into every fit.
    """

    radii: np.ndarray
    cell_counts: np.ndarray
    cell_pairs: np.ndarray
    cell_duplicates: np.ndarray
    points: int
    settings: dict[str, Any]
    source: dict[str, Any] = dataclasses.field(default_factory=dict)
    notes: list[str] = dataclasses.field(default_factory=list)

    @property
    def metric(self) -> str:
        """The distance that the radii are in."""
        return self.settings["metric"]

    @property
    def counts(self) -> np.ndarray:
        """The number of pairs below each radius, duplicates included."""
        return self.cell_counts.sum(axis=0)

    @property
    def pairs(self) -> int:
        """The number of pairs at any distance, outside the Theiler window."""
        return int(self.cell_pairs.sum())

    @property
    def duplicates(self) -> int:
        """How many of the pairs are at distance 0, or within a model's rounding of it."""
        return int(self.cell_duplicates.sum())

    def __repr__(self) -> str:
        return (
            f"Curve({len(self.radii):,} radii, pairs={self.pairs:,}, "
            f"duplicates={self.duplicates:,}, metric={self.metric!r})"
        )

    def distinct(self, cells: Any = slice(None)) -> tuple[np.ndarray, int]:
        """The counts and the number of pairs in some cells, with the duplicates left out."""
        duplicates = int(self.cell_duplicates[cells].sum())
        counts = np.maximum(self.cell_counts[cells].sum(axis=0) - duplicates, 0)
        return counts, int(self.cell_pairs[cells].sum()) - duplicates

    def take(self, indices: np.ndarray) -> "Curve":
        """The curve at some of its radii."""
        return dataclasses.replace(
            self, radii=self.radii[indices], cell_counts=self.cell_counts[:, indices]
        )

    def at(self, radii: np.ndarray, slack: float = 0.0) -> "Curve":
        """Reads a curve that has every edge of its bins at other radii.

        Each takes the last edge that is at most `1 + slack` times itself.
        """
        table = np.column_stack([self.cell_duplicates * 0, self.cell_duplicates, self.cell_counts])
        columns = np.searchsorted(self.radii, radii * (1 + slack), side="right") + (radii > 0)
        return dataclasses.replace(self, radii=radii, cell_counts=table[:, columns])


def spans_a_decade(low: float, high: float) -> bool:
    """Whether a range of counts holds one decade above 100 pairs, the least that is fitted."""
    return bool(high >= 10 * max(low, LEAST_PAIRS) * (1 - 1e-9))


def edge_radii(
    bins: np.ndarray, grid: Grid, exponent: int, metric: str, offset: float = 0.0
) -> np.ndarray:
    """The distance at the upper edge of each bin, for points that were divided by 2**exponent."""
    return chord_to_distance(np.ldexp(np.sqrt(grid.upper_edges(bins) + offset), exponent), metric)


def curve_from_bins(
    bins: np.ndarray,
    cell_bins: np.ndarray,
    grid: Grid,
    exponent: int,
    points: int,
    settings: dict[str, Any],
    offset: float = 0.0,
) -> Curve:
    """The curve at both edges of each of `bins`, which hold `cell_bins[cell, i]` pairs."""
    apart = bins[bins > 0]
    edges = np.union1d(apart - 1, apart) if len(apart) else np.array([grid.size - 1])
    below = np.zeros((len(cell_bins), len(bins) + 1), np.int64)
    np.cumsum(cell_bins, axis=1, out=below[:, 1:])
    return Curve(
        radii=edge_radii(edges, grid, exponent, settings["metric"], offset),
        cell_counts=below.take(np.searchsorted(bins, edges, side="right"), axis=1),
        cell_pairs=below[:, -1].copy(),
        cell_duplicates=below[:, len(bins) - len(apart)].copy(),
        points=points,
        settings=settings,
    )
