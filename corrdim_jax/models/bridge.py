"""The bridge: any function from windows of token ids to logits, in place of a port."""

import functools
import hashlib
from collections.abc import Callable
from typing import Any

import jax.numpy as jnp
import numpy as np
from scipy.special import log_softmax

from corrdim_jax import streams
from corrdim_jax.errors import InputError
from corrdim_jax.inputs.points import mostly_distributions
from corrdim_jax.models import pytorch
from corrdim_jax.models.checkpoints import Checkpoint
from corrdim_jax.models.head import Rows, reduce_logits

PROBE_WIDTH = 8


class Bridge:
    """Runs `network`, which `load` makes when it is first needed."""

    accelerator_tokens_per_batch = 2048  # It holds whole rows of logits.

    def __init__(self, load: Callable[[], Any], name: str, dtype: str, max_context: int) -> None:
        self._load, self._name, self._dtype, self._max_context = load, name, dtype, max_context

    @functools.cached_property
    def network(self) -> Any:
        return self._load()

    def logits(self, windows: np.ndarray, positions: int) -> np.ndarray:
        """The logits of the last `positions` of each window."""
        if pytorch.is_module(self.network):
            logits = pytorch.last_logits(self.network, windows, positions)
        else:
            logits = pytorch.to_numpy(self.network(windows))
        if logits.shape[:-1] not in {windows.shape, (len(windows), positions)}:
            raise InputError(
                f"{self._name} turned ids of shape {windows.shape} into shape {logits.shape}. It "
                "must give logits for every position, as (batch, width, vocabulary)."
            )
        return logits[:, -positions:]

    @functools.cached_property
    def probe(self) -> np.ndarray:
        """Logits for a fixed window, once it is known that they ignore the tokens that follow."""
        width = min(PROBE_WIDTH, self._max_context)
        window, half = np.arange(width, dtype=np.int32)[None] // 2 % 2, width // 2
        logits = self.logits(window, width)[0]
        if mostly_distributions(logits):
            raise InputError(f"{self._name} gives probabilities. Return logits, or their logs.")
        window[:, half:] ^= 1
        with np.errstate(invalid="ignore"):
            both = log_softmax(np.array([logits, self.logits(window, width)[0]], float), axis=-1)
            moved = np.nan_to_num(np.abs(both[0] - both[1]), posinf=0).max(axis=1)
        if moved[:half].max(initial=0) > jnp.finfo(self._dtype).eps ** 0.5 * moved.max():
            raise InputError(
                f"{self._name} is not causal: its logits change with later tokens, or from call to "
                "call. Give a model that predicts the next token, with dropout off."
            )
        return logits

    @property
    def fingerprint(self) -> str:
        """Stands for a revision, where a model has no files."""
        width, vocabulary = self.probe.shape
        window = np.random.default_rng(0).integers(vocabulary, size=(1, width), dtype=np.int32)
        return f"logits:{hashlib.sha256(self.logits(window, width).tobytes()).hexdigest()}"

    def start(self, batches: int) -> list[Any]:
        """One stream: PyTorch uses every core itself, and a function may not be thread-safe."""
        self.probe  # noqa: B018
        return streams.stream_devices(1)

    def rows(
        self,
        device: Any,
        windows: np.ndarray,
        first: np.ndarray,
        targets: np.ndarray,
        **wanted: Any,
    ) -> Rows:
        logits = self.logits(windows, windows.shape[1] - int(first.min()))
        starts, keep = first - first.min(), targets.shape[1]
        if logits.shape[1] > keep:
            logits = np.stack([row[i : i + keep] for row, i in zip(logits, starts, strict=True)])
        return reduce_logits(logits, targets, **wanted)


def causal_model(checkpoint: Checkpoint, config: Any, dtype: str, seed: int | None) -> Any:
    """Checks that transformers can run a checkpoint, and returns a function that loads it."""
    what = f"{checkpoint.name} has the architecture {config.model_type}"
    pytorch.import_torch(f"{what}, and the bridge to transformers' causal models is to run it")
    import transformers

    is_remote = "AutoModelForCausalLM" in getattr(config, "auto_map", {})
    is_known = is_remote or type(config) in transformers.MODEL_FOR_CAUSAL_LM_MAPPING
    # BERT and BART have causal classes too, but their weights were not trained for them.
    may_mask = type(config) in transformers.MODEL_FOR_MASKED_LM_MAPPING
    if not is_known or (may_mask and not getattr(config, "is_decoder", False)):
        raise InputError(f"{what}, which does not predict the next token. Give a causal model.")
    loader = transformers.AutoModelForCausalLM
    return functools.partial(pytorch.load_module, loader, checkpoint, config, dtype, seed)
