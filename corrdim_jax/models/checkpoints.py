"""A model's files, on the Hugging Face Hub or in a folder, and the weights that they hold."""

import contextlib
import dataclasses
import hashlib
import json
import logging
import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import jax
import numpy as np
import safetensors
from flax import nnx

from corrdim_jax.errors import InputError

WEIGHTS = "model.safetensors"
WEIGHTS_INDEX = "model.safetensors.index.json"
# The files of a folder that decide what a model computes.
DEFINING_FILES = ("config.json", "*.safetensors*", "*token*", "vocab*", "merges.txt", "*.model")


@dataclasses.dataclass(frozen=True)
class Checkpoint:
    """Where a model lives. `revision` is a commit of the Hub, or a hash of a folder's files."""

    name: str
    revision: str
    is_folder: bool

    @classmethod
    def find(cls, name: str | os.PathLike[str]) -> "Checkpoint":
        """Resolves a name without downloading the weights."""
        name = os.path.expanduser(name)
        if os.path.isdir(name):
            if not Path(name, "config.json").is_file():
                raise InputError(
                    f"The folder {name} has no config.json. For model, give a folder that "
                    "save_pretrained wrote, or a name on the Hugging Face Hub."
                )
            return cls(name, _hash_folder(Path(name)), is_folder=True)
        config = _download(name, "config.json", revision=None)
        if config is None:
            raise InputError(
                f"model={name[:200]!r} is not a folder, and no such model could be fetched "
                "from the Hugging Face Hub or its cache. Check the name (such as "
                "openai-community/gpt2) and the connection. A private model needs `hf auth login`."
            )
        return cls(name, config.parent.name, is_folder=False)

    def read(self, part: str) -> Any:
        """Loads the `Config` or the `Tokenizer` with transformers. Remote code never runs."""
        # Without PyTorch, the import warns that no model will work, which is not so of the ports.
        logging.getLogger("transformers").addFilter(_is_not_about_pytorch)
        import transformers

        loader = getattr(transformers, f"Auto{part}")
        revision = None if self.is_folder else self.revision
        with self._reading(part.lower()):
            return loader.from_pretrained(self.name, revision=revision, trust_remote_code=False)

    def fill(self, abstract: Any) -> Any:
        """Gives a network of abstract shapes its weights, one tensor at a time."""
        graph, state = nnx.split(abstract)
        with self._reading("weights"):
            files = {}
            for path in self._weight_files():
                with safetensors.safe_open(path, "numpy") as file:
                    files.update(dict.fromkeys(file.keys(), path))
            for place, parameter in nnx.to_flat_state(state):
                name, third = abstract.stored_as(place)
                parameter.set_value(self._tensor(files, name, third, parameter))
        return nnx.merge(graph, state)

    def _tensor(self, files: dict[str, Path], name: str, third: int | None, like: Any) -> jax.Array:
        stored = name if name in files else f"transformer.{name}"
        if stored not in files:
            raise InputError(f"{self.name} has no tensor {name}, which its config.json calls for.")
        # Opened anew for each tensor, so that the pages of the mapped file do not pile up.
        with safetensors.safe_open(files[stored], "numpy") as file:
            tensor = file.get_tensor(stored)
        if third is not None:
            tensor = np.split(tensor, 3, axis=-1)[third]
        if tensor.shape != like.shape:
            raise InputError(
                f"{self.name}: {name} has shape {tensor.shape}, but its config.json calls for "
                f"{like.shape}. Use the config that was saved with these weights."
            )
        return jax.device_put(np.ascontiguousarray(tensor, like.dtype))

    def _file(self, file: str) -> Path | None:
        if not self.is_folder:
            return _download(self.name, file, self.revision)
        return Path(self.name, file) if Path(self.name, file).is_file() else None

    def _weight_files(self) -> list[Path]:
        names = [WEIGHTS]
        if self._file(WEIGHTS) is None and (index := self._file(WEIGHTS_INDEX)):
            names = sorted(set(json.loads(index.read_bytes())["weight_map"].values()))
        paths = {name: self._file(name) for name in names}
        for name, path in paths.items():
            if path is None:
                raise InputError(
                    f"{self.name} has no {name} that could be fetched. Check the connection. "
                    "If it has only .bin weights, save them again with save_pretrained."
                )
        return [path for path in paths.values() if path]

    @contextlib.contextmanager
    def _reading(self, part: str) -> Iterator[None]:
        try:
            yield
        except InputError:
            raise
        except (OSError, ValueError, KeyError, safetensors.SafetensorError) as error:
            cause = str(error).strip().partition("\n")[0]
            raise InputError(
                f"The {part} of {self.name} cannot be read ({cause}). Fetch or save it again."
            ) from error


def _is_not_about_pytorch(record: logging.LogRecord) -> bool:
    return "PyTorch was not found" not in record.getMessage()


def _download(name: str, file: str, revision: str | None) -> Path | None:
    from huggingface_hub import errors, hf_hub_download

    try:
        return Path(hf_hub_download(name, file, revision=revision))
    except (errors.HFValidationError, errors.HfHubHTTPError, errors.EntryNotFoundError):
        return None


def _hash_folder(folder: Path) -> str:
    digest = hashlib.sha256()
    for path in sorted({p for pattern in DEFINING_FILES for p in folder.glob(pattern)}):
        if path.is_file():
            with path.open("rb") as file:
                digest.update(os.fsencode(path.name) + hashlib.file_digest(file, "sha256").digest())
    return f"sha256:{digest.hexdigest()}"
