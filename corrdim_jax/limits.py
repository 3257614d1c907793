"""Limits of size, and checks of the memory at hand, made before anything is allocated."""

from collections.abc import Sequence
from typing import Any

import psutil

from corrdim_jax.errors import InputError, whole_number

MOST_POINTS = 20_000_000
MOST_COLUMNS = 1_000_000
MOST_RADII = 1_000_000
MOST_CONTEXT = 2**17
MOST_POSITION = 2**31 - 2
MOST_TEXT_BYTES = 512 * 2**20

FEWER = "Use fewer tokens, points or buckets, or a machine with more memory."


def checked_buckets(buckets: Any) -> int | None:
    return None if buckets is None else whole_number("buckets", buckets, 2, MOST_COLUMNS)


def require_shape(rows: int, columns: int) -> None:
    """Refuses more points, or wider ones, than can be counted."""
    if rows > MOST_POINTS:
        raise InputError(f"{rows:,} points are past the limit of {MOST_POINTS:,}. Give fewer.")
    if columns > MOST_COLUMNS:
        raise InputError(
            f"Rows of {columns:,} columns are past the limit of {MOST_COLUMNS:,}. Sum them into "
            "buckets, or transpose the array if its points are columns."
        )


def require_memory(needed: int, what: str, free: int | None = None, remedy: str = FEWER) -> None:
    """Refuses work that needs more bytes than are `free`: by default, on the host."""
    free = psutil.virtual_memory().available if free is None else free
    if needed > free:
        raise InputError(
            f"{what} would need {needed / 1e9:,.1f} GB of memory, and {free / 1e9:,.1f} GB is "
            f"free. {remedy}"
        )


def require_device_memory(needed: int, devices: Sequence[Any], what: str) -> None:
    """The same, for bytes that each of the devices must hold."""
    for device in set(devices):
        require_memory(needed, what, free_memory(device))


def free_memory(device: Any) -> int:
    stats = device.memory_stats() or {}
    if "bytes_limit" in stats:
        return stats["bytes_limit"] - stats["bytes_in_use"]
    return psutil.virtual_memory().available
