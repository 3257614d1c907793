"""Points on the host, from which blocks are made on demand."""

import copy
import functools
import math
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from corrdim_jax import streams
from corrdim_jax.geometry import centroid
from corrdim_jax.pairs import strategy
from corrdim_jax.pairs.blocks import Block, make_operands
from corrdim_jax.pairs.curve import HALF_BIN, edge_radii
from corrdim_jax.pairs.grid import Grid
from corrdim_jax.pairs.stretches import stretch_of
from corrdim_jax.settings import FISHER_RAO


class Source:
    """Checked points, and the choices by which they become blocks and tiles.

    With a `split`, a second sequence begins at that row, and only pairs across the two are tiled.
    Without `stretched`, all rows are in stretch 0, so a pair's slot is its bin.
    """

    def __init__(
        self,
        points: np.ndarray,
        positions: np.ndarray,
        metric: str,
        side: int | None = None,
        *,
        split: int | None = None,
        stretched: bool = True,
    ) -> None:
        platform = streams.platform()
        self.points, self.positions, self.metric = points, positions, metric
        self.side = side or strategy.tile_side(points.shape[1], platform)
        self.grid, self.crossed = Grid.for_dtype(points.dtype), split is not None
        self._cut(split or len(points), stretched)
        self.origin, self.exponent, self.product = None, 0, None
        if metric != FISHER_RAO:
            self.origin, self.exponent = strategy.unit_frame(points.min(0), points.max(0))
        self.labels = np.zeros(len(points), np.int32)
        if points.shape[1] > strategy.MOST_COLUMNS_BY_DIFFERENCES:
            self.labels = strategy.equality_labels(points)
            picks = strategy.sample_of(len(points))
            sample = self._scaled(picks)
            self.centre = centroid(sample, metric)
            self.product = strategy.cheapest_product(
                sample, self.labels[picks], self.centre, metric, platform
            )

    def _cut(self, split: int, stretched: bool) -> None:
        """Cuts each sequence into the `spans` of its blocks, and into its own stretches."""
        parts = range(split), range(split, len(self.points))
        self.spans = [p[i : i + self.side] for p in parts for i in range(0, len(p), self.side)]
        self._first_blocks = -(-split // self.side)
        ranks = [stretch_of(np.arange(len(part)), len(part)) for part in parts]
        self.stretches = np.concatenate(ranks, dtype=np.int32) * stretched

    def subset(self, rows: np.ndarray) -> "Source":
        """Some rows of one sequence, in no stretches, whose pairs fall in the same bins."""
        few = copy.copy(self)
        few.points, few.positions = self.points[rows], self.positions[rows]
        few.labels = self.labels[rows]
        few._cut(len(rows), stretched=False)
        return few

    @property
    def tiles(self) -> int:
        first, blocks = self._first_blocks, len(self.spans)
        return first * (blocks - first) if self.crossed else blocks * (blocks + 1) // 2

    def blocks_of_tile(self, number: int) -> tuple[int, int]:
        """Tiles are numbered column by column, over the upper triangle or the cross rectangle."""
        if self.crossed:
            column, left = divmod(number, self._first_blocks)
            return left, self._first_blocks + column
        right = (math.isqrt(8 * number + 1) - 1) // 2
        return number - right * (right + 1) // 2, right

    @property
    def slack(self) -> float:
        """How far above a user's radius the edge may lie at which it is read.

        The edge below keeps ties out exactly. The nearest edge leaves 16-bit products the whole of
        their tolerance.
        """
        return HALF_BIN if self.product == jnp.bfloat16 else 0.0

    @functools.cached_property
    def edges(self) -> np.ndarray:
        """The distance at the upper edge of every bin."""
        with np.errstate(over="ignore"):
            return edge_radii(np.arange(self.grid.size), self.grid, self.exponent, self.metric)

    def bins_below(self, radii: Any) -> np.ndarray:
        """How many bins lie below each radius. That of the duplicates always does."""
        return np.maximum(np.searchsorted(self.edges, radii * (1 + self.slack), side="right"), 1)

    def _scaled(self, rows: np.ndarray | slice) -> np.ndarray:
        points = self.points[rows]
        return points if self.origin is None else np.ldexp(points - self.origin, -self.exponent)

    def bytes_on_a_device(self) -> int:
        per_value = self.points.itemsize + (0 if self.product is None else self.product.itemsize)
        return len(self.spans) * self.side * (self.points.shape[1] * per_value + 16)

    def block(self, index: int, device: Any) -> Block:
        span = self.spans[index]
        wanted = span.start + np.arange(self.side)
        rows = np.minimum(wanted, span[-1])
        positions = np.where(wanted == rows, self.positions[rows], -1).astype(np.int32)
        is_full = len(span) == self.side  # A slice saves a copy.
        points = self._scaled(slice(span.start, span.stop) if is_full else rows)
        fields = (points, positions, self.stretches[rows], self.labels[rows])
        block = Block(*jax.device_put(fields, device))
        if self.product is None:
            return block
        operands, norms = make_operands(block.points, self.centre, self.metric, self.product)
        return block._replace(operands=operands, norms=norms.block_until_ready())
