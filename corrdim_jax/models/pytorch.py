"""Models of transformers on PyTorch, which is an optional extra."""

import contextlib
import inspect
import sys
from collections.abc import Iterator
from typing import Any

import numpy as np

from corrdim_jax.errors import InputError
from corrdim_jax.models.checkpoints import Checkpoint


def is_module(network: Any) -> bool:
    torch = sys.modules.get("torch")
    return torch is not None and isinstance(network, torch.nn.Module)


def dtype_of(network: Any) -> str | None:
    """The name of a module's dtype, if it has 16 bits."""
    weights = next(network.parameters(), None) if is_module(network) else None
    is_short = weights is not None and weights.element_size() == 2
    return str(weights.dtype).removeprefix("torch.") if weights is not None and is_short else None


def import_torch(why: str) -> Any:
    try:
        import torch
    except ImportError as error:
        raise InputError(f"{why}. That needs PyTorch: run `pip install torch`.") from error
    return torch


@contextlib.contextmanager
def _quiet() -> Iterator[None]:
    """What transformers would print while loading is either a bar, or checked by the caller."""
    from transformers.utils import logging

    verbosity, bars = logging.get_verbosity(), logging.is_progress_bar_enabled()
    logging.set_verbosity_error()
    logging.disable_progress_bar()
    try:
        yield
    finally:
        logging.set_verbosity(verbosity)
        if bars:
            logging.enable_progress_bar()


def load_module(
    loader: Any, checkpoint: Checkpoint, config: Any, dtype: str, seed: int | None
) -> Any:
    """Loads a model with a class of transformers. With a `seed`, its weights are random."""
    import torch

    if seed is None:
        checkpoint.weight_files()  # Outside `_quiet`, so that a download shows its progress.
    with checkpoint.reading("weights"), _quiet():
        if seed is None:
            options = dict(dtype=dtype, output_loading_info=True, ignore_mismatched_sizes=True)
            module, report = loader.from_pretrained(
                checkpoint.name, **options, **checkpoint.hub_options
            )
            # transformers would fill these with random numbers, and go on.
            if bad := [*report["missing_keys"], *(key[0] for key in report["mismatched_keys"])]:
                raise InputError(
                    f"{checkpoint.name} has no tensor {min(bad)} of the shape that a causal "
                    f"{config.model_type} needs. Give a causal language model, with its own config."
                )
        else:
            with torch.random.fork_rng(devices=[]):
                torch.manual_seed(seed)
                trust = bool(checkpoint.trust_remote_code)
                module = loader.from_config(config, dtype=dtype, trust_remote_code=trust)
    if torch.cuda.is_available() and module.device.type == "cpu":
        module = module.to("cuda")
    return module.eval()


@contextlib.contextmanager
def inference(module: Any) -> Iterator[None]:
    """No gradients and no dropout. A module that was being trained is left as it was."""
    import torch

    modes = {part: part.training for part in module.modules()}
    module.eval()
    try:
        with torch.no_grad():
            yield
    finally:
        for part, training in modes.items():
            part.training = training


def last_logits(module: Any, windows: np.ndarray, positions: int) -> np.ndarray:
    """The logits of at least the last `positions` of each window."""
    import torch

    wanted = {"use_cache": False, "logits_to_keep": positions}
    known = inspect.signature(module.forward).parameters
    with inference(module):
        device = next(module.parameters(), torch.empty(0)).device
        ids = torch.tensor(windows, dtype=torch.long, device=device)
        output = module(ids, **{name: value for name, value in wanted.items() if name in known})
    return to_numpy(output)


def to_numpy(values: Any) -> np.ndarray:
    """An array, a tensor, the first of a tuple, or the logits of an output of transformers."""
    values = values[0] if isinstance(values, tuple) else getattr(values, "logits", values)
    return (
        values.detach().float().cpu().numpy() if hasattr(values, "detach") else np.asarray(values)
    )
