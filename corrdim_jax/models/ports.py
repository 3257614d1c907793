"""Running a model through one of the ports, on every local device."""

import functools
from typing import Any

import jax.numpy as jnp
import numpy as np
from flax import nnx

from corrdim_jax import streams
from corrdim_jax.errors import InputError
from corrdim_jax.models import sharding, weights
from corrdim_jax.models.checkpoints import Checkpoint
from corrdim_jax.models.gpt2 import GPT2
from corrdim_jax.models.head import Rows, reduce_to_rows
from corrdim_jax.models.llama import Llama

PORTS: dict[str, Any] = {"gpt2": GPT2, "llama": Llama}


def shapes_of(config: Any, dtype: Any) -> Any:
    """The network of a config, with shapes in place of weights."""
    return nnx.eval_shape(lambda: PORTS[config.model_type](config, jnp.dtype(dtype)))


class Port:
    """A port's weights and their copies. With a `seed`, they are random."""

    accelerator_tokens_per_batch = 16_384

    def __init__(
        self, checkpoint: Checkpoint, config: Any, dtype: str, seed: int | None, shards: int | None
    ) -> None:
        lacks = PORTS[config.model_type].lacks(config) | {
            "quantization_config": bool(getattr(config, "quantization_config", None)),
            "is_causal": not getattr(config, "is_causal", True),
            "auto_map": bool(getattr(config, "auto_map", None) and checkpoint.trust_remote_code),
        }
        for name in filter(lacks.get, lacks):
            raise InputError(
                f"{checkpoint.name} has {name}={getattr(config, name)!r}, which the "
                f"{config.model_type} port does not follow. Set bridge, to run it on PyTorch."
            )
        self._origin, self._shards = (checkpoint, config, dtype, seed), shards
        self._copies: dict[tuple[Any, ...], Any] = {}
        self._networks: dict[Any, Any] = {}

    @functools.cached_property
    def network(self) -> Any:
        checkpoint, config, dtype, seed = self._origin
        shapes = shapes_of(config, dtype)
        self._shards = sharding.choose_shards(shapes, self._shards, checkpoint.name)
        if seed is None:
            stored = weights.Stored(checkpoint)
            if config.tie_word_embeddings and stored.has_own_head(shapes):
                config.tie_word_embeddings = False  # As in transformers, the weights overrule it.
                shapes = shapes_of(config, dtype)
            source: weights.Source = functools.partial(stored.parameter, shapes)
        else:
            source = weights.drawn(shapes, config.initializer_range, seed)
        return sharding.load(shapes, source, sharding.meshes(self._shards)[0])

    def start(self, batches: int) -> list[Any]:
        """Readies the streams, and returns the device that stands for each."""
        network = self.network
        if self._shards == 1:
            meshes = [(device,) for device in streams.stream_devices(batches)]
        else:  # One stream each: two could reach a mesh's devices in different orders, and hang.
            meshes = sharding.meshes(self._shards or 1)[:batches]
        for mesh in meshes:
            if mesh not in self._copies:
                self._copies[mesh] = sharding.copy(network, mesh)
            self._networks[mesh[0]] = self._copies[mesh]
        return [mesh[0] for mesh in meshes]

    def rows(
        self,
        device: Any,
        windows: np.ndarray,
        first: np.ndarray,
        targets: np.ndarray,
        **wanted: Any,
    ) -> Rows:
        network = self._networks[device]
        hidden = network.hidden(windows, first, targets.shape[1])
        return reduce_to_rows(hidden, network.unembedding, targets, **wanted)
