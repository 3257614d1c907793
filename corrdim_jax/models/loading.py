"""From what a user gives as a model, be it a name, a folder or a function, to a model."""

import functools
import os
from typing import Any

from corrdim_jax import limits
from corrdim_jax.errors import InputError, whole_number
from corrdim_jax.models import pytorch
from corrdim_jax.models.bridge import Bridge
from corrdim_jax.models.language_model import LanguageModel, dtype_name, sizes_of
from corrdim_jax.settings import DEFAULT_MODEL


def load_model(
    name: str | os.PathLike[str] = DEFAULT_MODEL, dtype: Any = None, **options: Any
) -> LanguageModel:
    """Loads a causal model, by its name on the Hugging Face Hub or from a folder.

    GPT-2 and the Llama architecture run in JAX. Any other runs through the bridge, on PyTorch.

    Args:
        name: The name or the folder.
        dtype: That of the weights and of the products' inputs: float32 (the default), bfloat16 or
            float16. A port's sums are always float32.
        **options: Any of these:

            - `revision`: a branch, tag or commit, or the number of a training step.
            - `random_weights`: untrained weights, drawn from `seed` as transformers draws them.
            - `bridge`: runs on PyTorch even where there is a port.
            - `shards`: the devices that share one copy of a port's weights. By default, as few as
              can hold them.
            - `trust_remote_code`: lets Python code from the model's repository run.
    """
    model = LanguageModel(name, dtype, **options)
    model.network  # noqa: B018
    return model


def bridge(
    function: Any, tokenizer: Any = None, *, name: str | None = None, max_context: int | None = None
) -> LanguageModel:
    """Makes a model of a function or a PyTorch module, which is first checked to be causal.

    Args:
        function: Takes token ids as (batch, width), and gives (batch, width, vocabulary) logits for
            the token after each position. A function is given a NumPy array.
        tokenizer: One of transformers. Without it, the model reads token ids only.
        name: What results call the model.
        max_context: The widest window that it takes.
    """
    if not callable(function):
        raise InputError(
            f"model is a {type(function).__name__}. Give a name, a folder, what load_model "
            "returns, or a function from token ids to logits."
        )
    return _InMemory(function, tokenizer, name, max_context)


def open_model(
    model: Any,
    dtype: Any = None,
    revision: Any = None,
    random_weights: bool = False,
    seed: int = 0,
    **loading: Any,
) -> LanguageModel:
    """A model from a name, a folder, a function or a model, without reading its weights yet."""
    if isinstance(model, str | os.PathLike):
        return LanguageModel(
            model, dtype, revision=revision, random_weights=random_weights, seed=seed, **loading
        )
    if not isinstance(model, LanguageModel):
        model = bridge(model)
    clashes = {
        "dtype": dtype is not None and dtype_name(dtype) != model.dtype,
        "revision": revision is not None and revision != model.revision,
        "random_weights": random_weights and model.random_seed != seed,
        **loading,
    }
    for name in filter(clashes.get, clashes):
        raise InputError(
            f"The model was loaded in {model.dtype}, with its weights. Pass {name} to load_model."
        )
    return model


class _InMemory(LanguageModel):
    has_files = False

    def __init__(
        self, function: Any, tokenizer: Any, name: str | None, max_context: int | None
    ) -> None:
        config, self._tokenizer = getattr(function, "config", None), tokenizer
        self.name = name or getattr(function, "__name__", type(function).__name__)
        self.dtype = dtype_name(pytorch.dtype_of(function))
        self.max_context = limits.MOST_CONTEXT
        self.start_token = getattr(tokenizer, "bos_token_id", None)
        if hasattr(config, "get_text_config"):
            _, self.max_context, self.start_token = sizes_of(config)
        if max_context is not None:
            self.max_context = whole_number("max_context", max_context, 1)
        self.runner = runner = Bridge(lambda: function, self.name, self.dtype, self.max_context)
        self.vocabulary, self.revision = runner.probe.shape[-1], runner.fingerprint

    @functools.cached_property
    def tokenizer(self) -> Any:
        if self._tokenizer is None:
            raise InputError(
                f"{self.name} has no tokenizer. Give token ids, or give one to bridge."
            )
        return self._tokenizer
