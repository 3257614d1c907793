"""Points on the host, from which blocks are made on demand."""

from typing import Any

import jax
import numpy as np

from corrdim_jax.geometry import centroid
from corrdim_jax.pairs import strategy
from corrdim_jax.pairs.blocks import Block, make_operands
from corrdim_jax.pairs.stretches import stretch_of
from corrdim_jax.settings import FISHER_RAO


class Source:
    """Checked points, and the choices by which they become blocks."""

    def __init__(
        self, points: np.ndarray, positions: np.ndarray, metric: str, side: int, platform: str
    ) -> None:
        self.points, self.positions, self.metric, self.side = points, positions, metric, side
        self.blocks = -(-len(points) // side)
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

    def _scaled(self, rows: np.ndarray | slice) -> np.ndarray:
        points = self.points[rows]
        return points if self.origin is None else np.ldexp(points - self.origin, -self.exponent)

    def bytes_on_a_device(self) -> int:
        per_value = self.points.itemsize + (0 if self.product is None else self.product.itemsize)
        return self.blocks * self.side * (self.points.shape[1] * per_value + 16)

    def block(self, index: int, device: Any) -> Block:
        wanted = np.arange(index * self.side, (index + 1) * self.side)
        rows = np.minimum(wanted, len(self.points) - 1)
        positions = np.where(wanted == rows, self.positions[rows], -1).astype(np.int32)
        stretches = stretch_of(rows, len(self.points)).astype(np.int32)
        is_full = wanted[-1] == rows[-1]  # A slice saves a copy.
        points = self._scaled(slice(rows[0], rows[-1] + 1) if is_full else rows)
        fields = (points, positions, stretches, self.labels[rows])
        block = Block(*jax.device_put(fields, device))
        if self.product is None:
            return block
        operands, norms = make_operands(block.points, self.centre, self.metric, self.product)
        return block._replace(operands=operands, norms=norms.block_until_ready())
