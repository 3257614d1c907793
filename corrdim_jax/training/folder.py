"""The folder of a training run: a model that transformers opens, its snapshots, and its state."""

import json
import zipfile
from pathlib import Path
from typing import Any

import jax
import numpy as np
import safetensors.numpy
import tokenizers

from corrdim_jax import files
from corrdim_jax.errors import InputError
from corrdim_jax.models.checkpoints import WEIGHTS
from corrdim_jax.models.weights import as_tensors

FORMAT, FORMAT_VERSION = "corrdim-jax training", 1
STATE, LOG = "training-state.npz", "training.json"
HEADER = "corrdim_jax_training"
# A run may go on for longer than was first asked, but must otherwise be the same run.
MAY_CHANGE = {"steps", "snapshots"}


def _write(path: Path, content: bytes | str) -> None:
    with files.writing(path) as file:
        file.write(content.encode() if isinstance(content, str) else content)


def save_model(folder: Path, network: Any, config: dict[str, Any], alphabet: str | None) -> None:
    _write(folder / WEIGHTS, safetensors.numpy.save(as_tensors(network), {"format": "pt"}))
    if alphabet:
        numbers = {character: i for i, character in enumerate(alphabet)}
        tokenizer = tokenizers.Tokenizer(tokenizers.models.BPE(numbers, []))
        tokenizer.decoder = tokenizers.decoders.Fuse()
        _write(folder / "tokenizer.json", tokenizer.to_str())
        _write(folder / "tokenizer_config.json", '{"tokenizer_class": "PreTrainedTokenizerFast"}')
    # Last, because it is what makes a folder a model.
    _write(folder / "config.json", json.dumps(config, indent=1))


def save_state(folder: Path, state: Any, settings: dict[str, Any], history: list[Any]) -> None:
    """Stores all that is needed to go on, in one file, and then the log for people."""
    log = dict(format=FORMAT, format_version=FORMAT_VERSION, settings=settings, history=history)
    with files.writing(folder / STATE) as file:
        np.savez(file, *jax.tree.leaves(state), allow_pickle=False, **{HEADER: json.dumps(log)})
    _write(folder / LOG, json.dumps(log, indent=1))


def load_state(folder: Path, fresh: Any, settings: dict[str, Any]) -> tuple[Any, list[Any]]:
    """The state and the history of the run in a folder, or `fresh` ones if it is empty."""
    if not (folder / STATE).exists():
        files.check_writable(folder / STATE)
        if any(not path.name.startswith(".") for path in folder.iterdir()):
            raise InputError(
                f"{folder} holds files that training could overwrite. Name a new folder."
            )
        return fresh, []
    with files.reading(folder / STATE):
        try:
            with np.load(folder / STATE, allow_pickle=False) as archive:
                log = json.loads(str(archive[HEADER]))
                leaves = [archive[f"arr_{i}"] for i in range(len(archive.files) - 1)]
        except (KeyError, ValueError) as error:
            raise zipfile.BadZipFile(error) from error
    files.check_format(log, FORMAT, FORMAT_VERSION, folder / STATE)
    for name in sorted(settings.keys() - MAY_CHANGE):
        if log["settings"][name] != settings[name]:
            was = "another input" if name == "sha256" else f"{name}={log['settings'][name]!r}"
            raise InputError(f"{folder} holds a run with {was}. Give that again, or a new folder.")
    return jax.tree.unflatten(jax.tree.structure(fresh), leaves), log["history"]
