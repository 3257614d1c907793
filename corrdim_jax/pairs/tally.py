"""Wide counts: the 32-bit histograms of devices and hosts, summed as 64-bit integers."""

import threading
from typing import Any

import jax
import numpy as np
from jax.experimental import multihost_utils

from corrdim_jax.pairs.grid import Grid
from corrdim_jax.pairs.stretches import CELLS


class Tally:
    """`counts[cell, i]` pairs are in bin `bins[i]`. Only bins in use are held."""

    def __init__(self, grid: Grid) -> None:
        self.grid = grid
        self.bins = np.zeros(0, np.int64)
        self.counts = np.zeros((CELLS, 0), np.int64)
        self._lock = threading.Lock()

    def add(self, histogram: Any) -> None:
        """Adds a back end's histogram, whose copies together hold fewer than 2³² pairs."""
        merged = histogram if len(histogram) == 1 else histogram.sum(axis=0, dtype=np.uint32)
        cells = np.asarray(merged).ravel()[: CELLS * self.grid.size].reshape(CELLS, -1)
        used = np.flatnonzero(cells.max(axis=0))
        with self._lock:
            self._widen(np.union1d(self.bins, used))
            self.counts += cells.take(self.bins, axis=1)

    def sum_over_hosts(self) -> None:
        """Leaves the total of all processes in each of them."""
        used = np.isin(np.arange(self.grid.size), self.bins)
        self._widen(np.flatnonzero(multihost_utils.process_allgather(used).any(axis=0)))
        with jax.enable_x64(True):
            self.counts = multihost_utils.process_allgather(self.counts).sum(axis=0)

    def _widen(self, bins: np.ndarray) -> None:
        counts = np.zeros((CELLS, len(bins)), np.int64)
        counts[:, np.searchsorted(bins, self.bins)] = self.counts
        self.bins, self.counts = bins, counts
