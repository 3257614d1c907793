"""A network with its tokenizer and its origin."""

import functools
import os
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from flax import nnx

from corrdim_jax import limits
from corrdim_jax.errors import InputError, one_of
from corrdim_jax.inputs.text import normalise
from corrdim_jax.models.checkpoints import Checkpoint
from corrdim_jax.models.gpt2 import GPT2
from corrdim_jax.settings import DEFAULT_MODEL, DTYPES

PORTS = {"gpt2": GPT2}
# Cutting a text changes only its last few tokens. This many past the last one needed are dropped.
CUT_MARGIN = 1000
TOKENISER_BYTES = 100  # Its working memory, for each character.


class LanguageModel:
    """A causal language model. Its tokenizer and weights are read when first needed."""

    def __init__(self, name: str | os.PathLike[str], dtype: Any = None) -> None:
        self.dtype = dtype_name(dtype)
        self.checkpoint = Checkpoint.find(name)
        self.name, self.revision = self.checkpoint.name, self.checkpoint.revision
        self.config = self.checkpoint.read("Config")
        if self.config.model_type not in PORTS:
            raise InputError(
                f"model={self.name!r} has the architecture {self.config.model_type}, and only "
                f"causal models of these types can be run: {', '.join(PORTS)}. Choose one of "
                "those, or make the next-token rows elsewhere and measure them as points."
            )
        self.vocabulary: int = self.config.vocab_size
        self.max_context: int = self.config.max_position_embeddings
        self.start_token = self.config.bos_token_id
        self._copies: dict[Any, Any] = {}

    def __repr__(self) -> str:
        return f"LanguageModel({self.name!r}, dtype={self.dtype!r})"

    @functools.cached_property
    def tokenizer(self) -> Any:
        tokenizer = self.checkpoint.read("Tokenizer")
        # With no files to read, transformers makes a tokenizer that turns any text into nothing.
        if len(tokenizer) <= len(tokenizer.all_special_ids):
            raise InputError(
                f"{self.name} has no tokenizer. Save one beside it, or give token ids."
            )
        return tokenizer

    @functools.cached_property
    def network(self) -> Any:
        """The Flax NNX module: token ids in, logits out."""
        port, dtype = PORTS[self.config.model_type], jnp.dtype(self.dtype)
        return self.checkpoint.fill(nnx.eval_shape(lambda: port(self.config, dtype, nnx.Rngs(0))))

    def network_on(self, device: Any) -> Any:
        """The network, with a copy of its weights on `device`."""
        if device not in self._copies:
            self._copies[device] = jax.device_put(self.network, device)
        return self._copies[device]

    def encode(self, text: str, limit: int | None = None) -> np.ndarray:
        """The first `limit` token ids of a text. Special tokens are neither added nor read."""
        characters = len(text) if limit is None else 5 * (limit + CUT_MARGIN)
        while True:
            size = min(characters, len(text))
            limits.require_memory(size * TOKENISER_BYTES, f"Tokenising {size:,} characters")
            ids = self.tokenizer.encode(
                normalise(text[:characters]),
                add_special_tokens=False,
                split_special_tokens=True,
                verbose=False,
            )
            if limit is None or characters >= len(text) or len(ids) >= limit + CUT_MARGIN:
                return np.array(ids[:limit], np.int32)
            characters *= 2


def dtype_name(dtype: Any) -> str:
    """The name of a supported dtype, given as a name or a type. None is float32."""
    name = getattr(dtype, "__name__", str(dtype))
    return DTYPES[0] if dtype is None else one_of("dtype", name, DTYPES)


def load_model(name: str | os.PathLike[str] = DEFAULT_MODEL, dtype: Any = None) -> LanguageModel:
    """Loads a GPT-2 of any size from safetensors, by its name on the Hub or from a folder.

    `dtype` is that of the weights and of the products' inputs: float32 (the default), bfloat16 or
    float16. Sums are always float32.
    """
    model = LanguageModel(name, dtype)
    model.network  # noqa: B018
    return model
