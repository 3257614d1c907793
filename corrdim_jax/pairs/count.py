"""Counting from the host: cuts points into blocks, and deals their tiles to streams and hosts."""

import hashlib
import math
from collections.abc import Iterator
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax.experimental import multihost_utils

from corrdim_jax import limits, streams
from corrdim_jax.errors import InputError
from corrdim_jax.geometry import centroid
from corrdim_jax.pairs import strategy
from corrdim_jax.pairs.backends import choose_backend
from corrdim_jax.pairs.blocks import Block, make_operands
from corrdim_jax.pairs.curve import HALF_BIN, Curve, curve_from_bins
from corrdim_jax.pairs.grid import Grid
from corrdim_jax.pairs.stretches import CELLS, stretch_of
from corrdim_jax.pairs.tally import Tally
from corrdim_jax.pairs.tile import tile_slots
from corrdim_jax.settings import FISHER_RAO

CELL_CAPACITY = 2**32 - 1
# A stream's own histogram takes about as long to clear and read as a few tiles take to count.
LEAST_TILES_PER_STREAM = 3


class _Source:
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


def count(
    points: np.ndarray,
    positions: np.ndarray,
    metric: str,
    theiler: int,
    *,
    radii: np.ndarray | None = None,
    backend: str | None = None,
    tile: int | None = None,
    distributed: bool = False,
    progress: bool = False,
) -> Curve:
    """The curve of checked float32 or float64 points, which lie at rising `positions`."""
    platform = streams.local_devices()[0].platform
    histogram = choose_backend(backend, platform)
    if distributed:
        _check_hosts_agree(points, positions, metric, theiler, tile)
    side = tile or strategy.tile_side(points.shape[1], platform)
    source = _Source(points, positions, metric, side, platform)
    grid = Grid.for_dtype(points.dtype)
    tally = Tally(grid)

    # Tile n of the upper triangle, numbered column by column. No list of them is ever held.
    tiles = range(source.blocks * (source.blocks + 1) // 2)
    if distributed:
        tiles = tiles[jax.process_index() :: jax.process_count()]
    devices = streams.stream_devices(len(tiles) // LEAST_TILES_PER_STREAM)
    limits.require_device_memory(source.bytes_on_a_device(), devices, f"{len(points):,} points")
    blocks: dict[Any, dict[int, Block]] = {device: {} for device in devices}

    def prepare(device: Any, indices: Iterator[int]) -> None:
        for index in indices:
            block = source.block(index, device)
            for holder, held in blocks.items():
                held[index] = jax.device_put(block, holder)

    def work(device: Any, tiles: Iterator[int]) -> None:
        counts, room = None, 0
        for tile in tiles:
            if room < side * side:
                if counts is not None:
                    tally.add(counts)
                counts = jax.device_put(histogram.zeros(CELLS * grid.size), device)
                room = CELL_CAPACITY
            right = (math.isqrt(8 * tile + 1) - 1) // 2
            left = tile - right * (right + 1) // 2
            slots = tile_slots(blocks[device][left], blocks[device][right], theiler, metric, grid)
            counts = histogram.add(counts, slots).block_until_ready()
            room -= side * side
        if counts is not None:
            tally.add(counts)

    in_64_bits = any(x is not None and x == np.float64 for x in (points.dtype, source.product))
    with jax.enable_x64(in_64_bits):
        streams.deal(range(source.blocks), prepare, streams.stream_devices(source.blocks))
        streams.deal(tiles, work, devices, "Counting pairs" if progress else None)
    if distributed:
        tally.sum_over_hosts()
    curve = curve_from_bins(tally.bins, tally.counts, grid, source.exponent, len(points), metric)
    if radii is None:
        return curve
    # The edge below a radius keeps ties out exactly. The nearest edge leaves 16-bit products the
    # whole of their tolerance.
    return curve.at(radii, slack=HALF_BIN if source.product == jnp.bfloat16 else 0.0)


def _check_hosts_agree(points: np.ndarray, positions: np.ndarray, *settings: Any) -> None:
    digest = hashlib.sha256(repr((points.shape, settings)).encode())
    for array in (points, positions):
        digest.update(np.ascontiguousarray(array).data)
    digests = multihost_utils.process_allgather(np.frombuffer(digest.digest(), np.uint8))
    if (digests != digests[0]).any():
        raise InputError(
            "With distributed=True, every process must pass the same points and settings, and "
            "these differ. Load one saved trajectory in all of them, or leave distributed off."
        )
