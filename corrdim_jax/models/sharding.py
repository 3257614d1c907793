"""Where a port's weights live: a copy on each device or, if too large, on each mesh of devices."""

import functools
import math
from collections.abc import Sequence
from typing import Any

import jax
import numpy as np
from flax import nnx

from corrdim_jax import limits, streams
from corrdim_jax.errors import InputError
from corrdim_jax.models import weights

# The rest of a device is left for a batch's states, and for the points that are counted.
MOST_SHARE_FOR_WEIGHTS = 0.75
AXIS = "shards"
# These layers read what the layer before them split, so only their sums cross between devices.
SPLIT_BY_INPUT = {"mix", "contract"}


def _sharding(devices: Sequence[Any], place: weights.Place, like: Any) -> Any:
    if len(devices) == 1:
        return jax.sharding.SingleDeviceSharding(devices[0])
    axes: list[str | None] = [None] * len(like.shape)
    if len(axes) == 2:
        # A table splits by column: vocabularies such as 50,257 have no small divisor.
        by_input = len(place) == 1 or bool(SPLIT_BY_INPUT & set(place))
        best = int(by_input != (place[-1] == "kernel"))
        for axis in [axis for axis in (best, 1 - best) if like.shape[axis] % len(devices) == 0][:1]:
            axes[axis] = AXIS
    return jax.sharding.NamedSharding(jax.sharding.Mesh(np.array(devices), AXIS), jax.P(*axes))


def _bytes_on_a_device(abstract: Any, devices: Sequence[Any]) -> int:
    return sum(
        math.prod(_sharding(devices, place, like).shard_shape(like.shape)) * like.dtype.itemsize
        for place, like in nnx.to_flat_state(nnx.state(abstract))
    )


def choose_shards(abstract: Any, shards: int | None, name: str) -> int:
    """Checks `shards` or, for None, finds the fewest devices that hold the weights."""
    devices = streams.local_devices()
    meshes(shards or 1)
    free = min(map(limits.free_memory, devices))
    # A CPU's devices share one memory, so splitting gains nothing.
    choices = (
        [shards] if shards else range(1, 2 if streams.platform() == "cpu" else len(devices) + 1)
    )
    needs = {n: _bytes_on_a_device(abstract, devices[:n]) for n in choices}
    roomy = [n for n in needs if needs[n] <= MOST_SHARE_FOR_WEIGHTS * free]
    best = roomy[0] if roomy else min(needs, key=needs.__getitem__)
    remedy = "Use a 16-bit dtype, more devices or a smaller model."
    limits.require_memory(needs[best], f"On each device, the weights of {name}", free, remedy)
    return best


def meshes(shards: int) -> list[tuple[Any, ...]]:
    """Groups of local devices, each of which holds one copy of the weights."""
    devices = streams.local_devices()
    if shards > len(devices):
        raise InputError(f"shards={shards} is more than the {len(devices)} devices here. Lower it.")
    return [tuple(devices[i : i + shards]) for i in range(0, len(devices) - shards + 1, shards)]


def load(abstract: Any, source: weights.Source, devices: Sequence[Any]) -> Any:
    """On one device the weights stay uncommitted, so that a user's own `jit` may move them."""
    where = functools.partial(_sharding, devices) if len(devices) > 1 else None
    return weights.fill(abstract, source, where)


def copy(network: Any, devices: Sequence[Any]) -> Any:
    graph, state = nnx.split(network)
    moved = nnx.map_state(lambda at, x: jax.device_put(x, _sharding(devices, at, x)), state)
    return nnx.merge(graph, moved)
