"""The one driver: makes a source's blocks, and deals their tiles to the reducer of each stream."""

from collections.abc import Callable, Iterator
from typing import Any, NamedTuple, TypeVar

import jax
import numpy as np
from jaxtyping import Array, Int

from corrdim_jax import limits, streams
from corrdim_jax.pairs.blocks import Block
from corrdim_jax.pairs.source import Source
from corrdim_jax.pairs.tile import tile_slots

Outcome = TypeVar("Outcome")

# A stream's own histogram takes about as long to clear and read as a few tiles take to count.
LEAST_TILES_PER_STREAM = 3


class Tile(NamedTuple):
    """The slots of the pairs between two blocks, which begin at the rows `left` and `right`."""

    left: int
    right: int
    slots: Int[Array, "l r"]


def sweep(
    source: Source,
    theiler: int,
    reduce: Callable[[Any, Iterator[Tile]], Outcome],
    *,
    label: str | None = None,
    offset: float = 0.0,
    distributed: bool = False,
) -> list[Outcome]:
    """One pass over all tiles. Each stream runs `reduce(its device, its share of the tiles)`."""
    numbers = range(source.tiles)  # No list of tiles is ever held.
    if distributed:
        numbers = numbers[jax.process_index() :: jax.process_count()]
    devices = streams.stream_devices(len(numbers) // LEAST_TILES_PER_STREAM)
    limits.require_device_memory(
        source.bytes_on_a_device(), devices, f"{len(source.points):,} points"
    )
    blocks: dict[Any, dict[int, Block]] = {device: {} for device in devices}

    def prepare(device: Any, indices: Iterator[int]) -> None:
        for index in indices:
            block = source.block(index, device)
            for holder, held in blocks.items():
                held[index] = jax.device_put(block, holder)

    def tile(device: Any, number: int) -> Tile:
        left, right = source.blocks_of_tile(number)
        pair = blocks[device][left], blocks[device][right]
        slots = tile_slots(*pair, theiler, source.metric, source.grid, offset, source.crossed)
        return Tile(source.spans[left].start, source.spans[right].start, slots)

    def work(device: Any, numbers: Iterator[int]) -> Outcome:
        return reduce(device, (tile(device, number) for number in numbers))

    in_64_bits = any(
        x is not None and x == np.float64 for x in (source.points.dtype, source.product)
    )
    with jax.enable_x64(in_64_bits):
        indices = range(len(source.spans))
        streams.deal(indices, prepare, streams.stream_devices(len(indices)))
        return streams.deal(numbers, work, devices, label)
