"""Arrays from users: their checks, and rows of distributions read a block at a time."""

import hashlib
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

import jax.numpy as jnp
import numpy as np

from corrdim_jax import limits
from corrdim_jax.errors import InputError
from corrdim_jax.geometry import selected, to_buckets
from corrdim_jax.settings import EUCLIDEAN, LOG_PROBABILITY

VALUES_PER_BLOCK = 1 << 21
# Rounding to bfloat16 moves a sum by up to 0.4%, and such rows often arrive as float32. A softmax
# that ran wholly in 16 bits rounds several times.
SUM_TOLERANCE = 0.005
SUM_TOLERANCE_IN_16_BITS = 0.02


def rows_per_block(columns: int) -> int:
    return max(1, VALUES_PER_BLOCK // max(columns, 1))


def as_matrix(points: Any) -> np.ndarray:
    """`points` as a matrix of real numbers, without a copy where possible."""
    try:
        array = np.asarray(points)
    except (ValueError, TypeError, RuntimeError) as error:
        raise InputError(
            f"The points cannot be read as an array ({error}). Give rows of equal length; for a "
            "PyTorch tensor, give tensor.detach().float().cpu()."
        ) from error
    if not (array.dtype.kind in "biuf" or jnp.issubdtype(array.dtype, jnp.floating)):
        raise InputError(
            f"The points must be real numbers, not {array.dtype}. Give a text to "
            "measure_text, a trajectory to measure, and a file to `corrdim-jax points`."
        )
    if array.ndim == 3 and len(array) == 1:  # A model's batch of one.
        array = array[0]
    if array.ndim == 1:
        array = array[:, None]
    if array.ndim != 2 or array.shape[1] == 0:
        raise InputError(
            f"The points have shape {array.shape}, and (points, columns) is needed. Give one "
            "sequence at a time."
        )
    limits.require_shape(*array.shape)
    return array


def blocks_of(rows: Any) -> Iterator[np.ndarray]:
    """Small blocks of an array, or of each array of an iterator or a list."""
    is_list = isinstance(rows, list | tuple) and rows and getattr(rows[0], "ndim", 0) >= 2
    is_stream = is_list or isinstance(rows, Iterator)
    for part in rows if is_stream else [rows]:
        matrix = as_matrix(part)
        if is_stream and np.ndim(part) == 1:
            matrix = matrix.T
        step = rows_per_block(matrix.shape[1])
        yield from (matrix[start : start + step] for start in range(0, len(matrix), step))


def working_dtype(dtype: np.dtype) -> np.dtype:
    """16-bit floats are read as float32, and integers as float64, which holds them exactly."""
    return np.dtype(np.float32 if dtype.kind in "fV" and dtype.itemsize <= 4 else np.float64)


def _refuse(bad: np.ndarray, start: int, problem: str) -> None:
    if bad.any():
        raise InputError(f"Row {start + int(bad.argmax())} {problem}")


def checked_points(block: np.ndarray, start: int = 0) -> np.ndarray:
    """Finite points in their working dtype. `start` is the number of the block's first row."""
    block = block.astype(working_dtype(block.dtype), copy=False)
    _refuse(~np.isfinite(block).all(axis=1), start, "holds NaN or infinity. Remove such rows.")
    return block


def checked_distributions(block: np.ndarray, start: int = 0) -> np.ndarray:
    """Distributions in their working dtype, with the drift of rounding taken out of their sums."""
    tolerance = SUM_TOLERANCE_IN_16_BITS if block.dtype.itemsize <= 2 else SUM_TOLERANCE
    block = block.astype(working_dtype(block.dtype), copy=False)
    with np.errstate(all="ignore"):
        # NumPy sums pairwise, and so accurately, only along an axis that is contiguous.
        sums = block.sum(axis=1, dtype=None if block.flags.c_contiguous else np.float64)
    drift = np.abs(sums - 1)
    bad = ~(drift <= tolerance) | (block.min(axis=1) < 0)
    if bad.any():
        row = block[bad.argmax()]
        if np.isnan(row).any() or np.isposinf(row).any():
            problem = "holds NaN or infinity. Remove such rows."
        else:
            fact = f"sums to {row.sum():.6g}, not 1"
            if row.min() < 0:
                fact = f"has a negative entry, {row.min():.4g}"
            problem = (
                f"{fact}, so it is not a distribution. For logits or log-probabilities, set "
                "logits; for counts, divide by their sum; for other points, use the euclidean "
                "metric with eta and buckets off."
            )
        _refuse(bad, start, problem)
    # Dividing a row that is already right would only round it again.
    drifted = drift > 100 * np.finfo(block.dtype).eps
    if drifted.any():
        return block / np.where(drifted, sums, 1).astype(block.dtype)[:, None]
    return block


def mostly_distributions(block: np.ndarray) -> bool:
    """Whether rows are meant as distributions, even if a few of them are not."""
    block = block.astype(np.float64)
    valid = (np.abs(block.sum(axis=1) - 1) <= SUM_TOLERANCE_IN_16_BITS) & (block >= 0).all(axis=1)
    return 2 * valid.sum() > len(block)


def logarithms(block: np.ndarray) -> np.ndarray:
    with np.errstate(divide="ignore"):
        return np.log(block)


def checked_logs(logs: Any, start: int = 0) -> np.ndarray:
    problem = "has a probability of 0, which has no log. Give logits, or use another metric."
    _refuse(np.isneginf(logs.min(axis=1, initial=0)), start, problem)
    return logs


def softmax(logits: np.ndarray, start: int = 0) -> tuple[np.ndarray, np.ndarray]:
    """The probabilities, and their logs."""
    logits = logits.astype(working_dtype(logits.dtype), order="C", copy=False)
    peaks = logits.max(axis=1, keepdims=True)
    _refuse(~np.isfinite(peaks), start, "holds NaN, +infinity or no finite logit. Remove it.")
    logs = logits - peaks
    terms = np.exp(logs)
    totals = terms.sum(axis=1, keepdims=True)
    terms /= totals
    logs -= np.log(totals)
    return terms, logs


class Selection(NamedTuple):
    """The rows that were kept and their places; and the number, hash and mean entropy of all."""

    points: np.ndarray
    positions: np.ndarray
    source: dict[str, Any]


def select_rows(
    blocks: Iterable[np.ndarray],
    *,
    eta: float | None,
    buckets: int | None,
    logits: bool,
    metric: str,
) -> Selection:
    """Checks, selects and buckets each block as it comes, so that whole rows never pile up.

    Under the Euclidean metric, rows that need no `eta` and no buckets may be any points.
    """
    kept, positions, digest = [], [], hashlib.sha256()
    rows, columns, size, cleared, nats = 0, None, 0, 0, 0.0
    for block in blocks:
        if block.shape[1] != (columns := columns or block.shape[1]):
            raise InputError(
                f"Row {rows} has {block.shape[1]:,} columns, and those before it have "
                f"{columns:,}. Give every block the same width."
            )
        limits.require_shape(rows + len(block), columns)
        block = np.ascontiguousarray(block)
        digest.update(block.view(np.uint8).data)
        logs = None
        if logits:
            if block.dtype.kind in "iu" and block.dtype.itemsize == 2:
                raise InputError(
                    "The logits are 16-bit integers, which are likely the bits of bfloat16. Save "
                    "them as floats, such as logits.float()."
                )
            if not rows and len(block) > 1 and mostly_distributions(block):
                raise InputError("The rows are distributions already. Turn logits off.")
            block, logs = softmax(block, rows)
        elif metric == EUCLIDEAN and eta is None and columns <= (buckets or columns):
            block = checked_points(block, rows)
        else:
            block = checked_distributions(block, rows)
            logs = logarithms(block)
        # A probability of 0 adds nothing, whatever its log.
        nats -= (
            np.nan
            if logs is None
            else np.einsum("rc,rc->r", block, np.maximum(logs, -1e4)).sum(dtype=float)
        )
        chosen = np.flatnonzero(selected(block.max(axis=1), eta))
        if metric == LOG_PROBABILITY:
            block = checked_logs(logs, rows)
        kept.append(to_buckets(block[chosen], buckets))
        positions.append(rows + chosen)
        rows, size = rows + len(block), size + kept[-1].nbytes
        if size > cleared:  # Joining the blocks takes as much again as they hold.
            limits.require_memory(size, f"The first {rows:,} rows")
            cleared = size * 5 // 4
    if not rows:
        raise InputError("There are no rows to measure. Give at least one block of points.")
    source = {"sha256": digest.hexdigest(), "rows": rows}
    if np.isfinite(nats):
        source["mean_entropy"] = float(nats / rows / np.log(2))
    return Selection(np.concatenate(kept), np.concatenate(positions), source)
