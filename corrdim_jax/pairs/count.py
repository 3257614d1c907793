"""Counting from the host: the reducer that adds all tiles into one histogram, on every host."""

import functools
import hashlib
from collections.abc import Iterator
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax.experimental import multihost_utils

from corrdim_jax import streams
from corrdim_jax.errors import InputError
from corrdim_jax.pairs import zoom
from corrdim_jax.pairs.backends import Backend, choose_backend
from corrdim_jax.pairs.curve import Curve, curve_from_bins
from corrdim_jax.pairs.driver import Tile, sweep
from corrdim_jax.pairs.source import Source
from corrdim_jax.pairs.stretches import CELLS
from corrdim_jax.pairs.tally import Tally

CELL_CAPACITY = 2**32 - 1


def count(
    points: np.ndarray,
    positions: np.ndarray,
    metric: str,
    theiler: int,
    *,
    radii: np.ndarray | None = None,
    split: int | None = None,
    backend: str | None = None,
    tile: int | None = None,
    distributed: bool = False,
    progress: bool = False,
) -> Curve:
    """The curve of checked float32 or float64 points, which lie at rising `positions`.

    With a `split`, a second sequence begins at that row, and only pairs across the two count.
    """
    histogram = choose_backend(backend, streams.platform())
    if distributed:
        _check_hosts_agree(points, positions, metric, theiler, tile, split)
    source = Source(points, positions, metric, tile, split=split)
    count_all = functools.partial(_tally, source, theiler, histogram, distributed, progress)

    def curve_of(tally: Tally, offset: float = 0.0) -> Curve:
        settings = {"metric": metric, "theiler": theiler}
        return curve_from_bins(
            tally.bins, tally.counts, tally.grid, source.exponent, len(points), settings, offset
        )

    tally = count_all(offset=0.0)
    if radii is not None:
        return curve_of(tally).at(radii, source.slack)
    if offset := zoom.zoom_offset(tally):
        if source.product == jnp.bfloat16:
            source.product = jnp.dtype(jnp.float32)
        return zoom.spliced(curve_of(tally), curve_of(count_all(offset=offset), offset))
    return curve_of(tally)


def _tally(
    source: Source,
    theiler: int,
    histogram: Backend,
    distributed: bool,
    progress: bool,
    offset: float,
) -> Tally:
    tally = Tally(source.grid)

    def reduce(device: Any, tiles: Iterator[Tile]) -> None:
        counts, room = None, 0
        for tile in tiles:
            if room < tile.slots.size:
                if counts is not None:
                    tally.add(counts)
                counts = jax.device_put(histogram.zeros(CELLS * source.grid.size), device)
                room = CELL_CAPACITY
            counts = histogram.add(counts, tile.slots).block_until_ready()
            room -= tile.slots.size
        if counts is not None:
            tally.add(counts)

    label = "Counting pairs" if progress else None
    sweep(source, theiler, reduce, label=label, offset=offset, distributed=distributed)
    if distributed:
        tally.sum_over_hosts()
    return tally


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
