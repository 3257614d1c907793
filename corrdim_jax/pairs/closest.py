"""The reducer that keeps the closest pairs."""

from collections.abc import Iterator
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Int

from corrdim_jax.pairs.backends import NOWHERE
from corrdim_jax.pairs.driver import Tile, sweep
from corrdim_jax.pairs.source import Source


@jax.jit
def lowest_bins(slots: Int[Array, "l r"], least: Any) -> Int[Array, " l"]:
    """The lowest bin in each row of a tile, from `least` up."""
    return jnp.where(slots >= least, slots, NOWHERE).min(axis=1)


def _first(found: np.ndarray, count: int) -> np.ndarray:
    """Ties go to the earlier rows, so the answer does not depend on who got which tile."""
    return found[np.lexsort(found.T[::-1])[:count]]


def closest(source: Source, theiler: int, count: int, least: int, progress: bool) -> np.ndarray:
    """The two rows of each of the `count` pairs in the lowest bins, from bin `least` up."""

    def reduce(device: Any, tiles: Iterator[Tile]) -> np.ndarray:
        best, bound = np.zeros((0, 3), np.int64), NOWHERE - 1
        for tile in tiles:
            # Few rows can beat the best so far, and only those are searched.
            lowest = np.asarray(lowest_bins(tile.slots, least))
            rows = np.argsort(lowest, kind="stable")[: min(count, (lowest <= bound).sum())]
            if len(rows) == 0:
                continue
            if len(rows) == count:
                bound = lowest[rows[-1]]
            slots = np.asarray(tile.slots)[rows]
            i, j = np.nonzero((slots >= least) & (slots <= bound))
            found = np.column_stack([slots[i, j], tile.left + rows[i], tile.right + j])
            best = _first(np.concatenate([best, found]), count)
            if len(best) == count:
                bound = best[-1, 0]
        return best

    label = "Finding the closest pairs" if progress else None
    return _first(np.concatenate(sweep(source, theiler, reduce, label=label)), count)[:, 1:]
