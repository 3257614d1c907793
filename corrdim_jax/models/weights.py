"""A port's weights: read from a checkpoint or drawn at random, and stored again."""

import collections
import pickle
import zipfile
import zlib
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import jax
import numpy as np
import safetensors
from flax import nnx

from corrdim_jax import streams
from corrdim_jax.errors import InputError
from corrdim_jax.models.checkpoints import Checkpoint
from corrdim_jax.models.pytorch import import_torch

MOST_TENSORS_AT_ONCE = 8

Place = tuple[Any, ...]
Source = Callable[[Place, Any], np.ndarray]  # From a parameter's place and its shape, to its value.


def fill(abstract: Any, source: Source, where: Callable[[Place, Any], Any] | None = None) -> Any:
    """Gives a network of shapes its weights. Each goes from the host straight to `where`."""
    graph, state = nnx.split(abstract)
    state = jax.tree.map(lambda shape: shape, state)  # A copy, so that `abstract` stays so.

    def work(device: Any, parameters: Iterator[tuple[Place, Any]]) -> None:
        for place, parameter in parameters:
            value = np.ascontiguousarray(source(place, parameter), parameter.dtype)
            parameter.set_value(jax.device_put(value, where and where(place, parameter)))

    threads = streams.local_devices()[:1] * min(streams.usable_cores(), MOST_TENSORS_AT_ONCE)
    streams.deal(list(nnx.to_flat_state(state)), work, threads)
    return nnx.merge(graph, state)


def drawn(abstract: Any, spread: float, seed: int) -> Source:
    """Weights as transformers draws them before training: normal matrices, and plain norms."""

    def source(place: Place, like: Any) -> np.ndarray:
        if len(like.shape) == 1:
            return np.full(like.shape, place[-1] == "scale")
        random = np.random.default_rng([seed, zlib.crc32(repr(place).encode())])
        values = random.standard_normal(like.shape, np.float32)
        values *= spread * abstract.initial_spread(place)
        return values

    return source


class Stored:
    """The tensors of a checkpoint, each read when it is asked for."""

    def __init__(self, checkpoint: Checkpoint) -> None:
        self._checkpoint = checkpoint
        with checkpoint.reading("weights"):
            self._readers = {
                name: read
                for path in checkpoint.weight_files()
                for name, read in (_pickled if path.suffix == ".bin" else _safe)(path).items()
            }

    def _tensor(self, name: str) -> np.ndarray:
        # A checkpoint of the bare stack has no prefix.
        read = self._readers.get(name) or self._readers.get(name.partition(".")[2])
        if read is None:
            raise InputError(
                f"{self._checkpoint.name} has no tensor {name}, which its config calls for."
            )
        with self._checkpoint.reading("weights"):
            return read()

    def has_own_head(self, abstract: Any) -> bool:
        head, tokens = (abstract.stored_as((name,))[0] for name in ("head", "tokens"))
        return head in self._readers and not np.array_equal(
            self._tensor(head), self._tensor(tokens)
        )

    def parameter(self, abstract: Any, place: Place, like: Any) -> np.ndarray:
        """A parameter of `abstract`, checked against the shape that its config calls for."""
        name, third = abstract.stored_as(place)
        tensor = self._tensor(name)
        if third is not None:
            tensor = np.array_split(tensor, 3, axis=-1)[third]
        if tensor.shape != like.shape:
            raise InputError(
                f"{self._checkpoint.name}: {name} has shape {tensor.shape}, but its config.json "
                f"calls for {like.shape}. Use the config that was saved with these weights."
            )
        return tensor


def _safe(path: Path) -> dict[str, Any]:
    def read(name: str) -> np.ndarray:
        # Opened anew for each tensor, so that the pages of the mapped file do not pile up.
        with safetensors.safe_open(path, "numpy") as file:
            return file.get_tensor(name)

    with safetensors.safe_open(path, "numpy") as file:
        return {name: lambda name=name: read(name) for name in file.keys()}  # noqa: SIM118


def _pickled(path: Path) -> dict[str, Any]:
    torch = import_torch(f"The weights are only in PyTorch's own format ({path.name})")
    try:
        tensors = torch.load(path, "cpu", weights_only=True, mmap=zipfile.is_zipfile(path))
    except (pickle.UnpicklingError, RuntimeError, EOFError, IndexError) as error:
        raise ValueError(f"{path.name} is damaged, or holds more than tensors") from error
    return {name: lambda x=x: x.float().numpy() for name, x in tensors.items()}


def as_tensors(network: Any) -> dict[str, np.ndarray]:
    """A network's weights under the names that transformers gives them."""
    parts = collections.defaultdict(list)
    for place, parameter in nnx.to_flat_state(nnx.state(network)):
        name, third = network.stored_as(place)
        parts[name].append((third, np.asarray(parameter[...])))
    return {
        name: np.concatenate([x for _, x in sorted(found, key=lambda part: part[0])], axis=-1)
        for name, found in parts.items()
    }
