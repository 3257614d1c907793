"""A model's files, on the Hugging Face Hub or in a folder."""

import contextlib
import dataclasses
import hashlib
import json
import logging
import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import safetensors

from corrdim_jax.errors import InputError

WEIGHTS = "model.safetensors"
PYTORCH_WEIGHTS = "pytorch_model.bin"
# The files of a folder that decide what a model computes.
DEFINING_FILES = ("config.json", "*.safetensors*", "*token*", "vocab*", "merges.txt", "*.model")


@dataclasses.dataclass(frozen=True)
class Checkpoint:
    """Where a model lives. `revision` is a commit of the Hub, or a hash of a folder's files."""

    name: str
    revision: str
    is_folder: bool
    trust_remote_code: bool = False

    @classmethod
    def find(
        cls, name: str | os.PathLike[str], revision: Any = None, trust_remote_code: bool = False
    ) -> "Checkpoint":
        """Resolves a name without downloading the weights. Revision 200 is `step200`."""
        name = os.path.expanduser(name)
        if revision is not None:
            is_step = str(revision).isdigit() and len(str(revision)) < 40
            revision = f"step{revision}" if is_step else str(revision)
        if os.path.isdir(name):
            folder = _revision_of_folder(name, revision)
            return cls(
                folder, _hash_folder(Path(folder), trust_remote_code), True, trust_remote_code
            )
        config = _download(name, "config.json", revision)
        if config is None:
            raise InputError(
                f"model={name[:200]!r} is not a folder, and no such model"
                f"{f' with revision={revision!r}' if revision else ''} could be fetched from the "
                "Hugging Face Hub or its cache. Check the name (such as openai-community/gpt2) and "
                "the connection. A private model needs `hf auth login`."
            )
        return cls(name, config.parent.name, False, trust_remote_code)

    @property
    def hub_options(self) -> dict[str, Any]:
        """What every `from_pretrained` is told. Remote code never runs unless it was asked for."""
        revision = None if self.is_folder else self.revision
        return {"revision": revision, "trust_remote_code": bool(self.trust_remote_code)}

    def read(self, part: str) -> Any:
        """Loads the `Config` or the `Tokenizer` with transformers."""
        loader = getattr(import_transformers(), f"Auto{part}")
        with self.reading(part.lower()):
            return loader.from_pretrained(self.name, **self.hub_options)

    def tokenizer(self) -> Any:
        tokenizer = self.read("Tokenizer")
        # With no files to read, transformers makes a tokenizer that turns any text into nothing.
        if len(tokenizer) <= len(tokenizer.all_special_ids):
            raise InputError(
                f"{self.name} has no tokenizer. Save one beside it, or give token ids."
            )
        return tokenizer

    def weight_files(self) -> list[Path]:
        """Downloads the weights, as safetensors if there are any."""
        for whole in (WEIGHTS, PYTORCH_WEIGHTS):
            if path := self._file(whole):
                return [path]
            if index := self._file(f"{whole}.index.json"):
                with self.reading("weights"):
                    names = sorted(set(json.loads(index.read_bytes())["weight_map"].values()))
                return [self._file(name) or self._missing(name) for name in names]
        return [self._missing(WEIGHTS)]

    def _missing(self, file: str) -> Path:
        raise InputError(
            f"{self.name} has no {file} that could be fetched. Check the connection, or run "
            "`corrdim-jax fetch` where there is one."
        )

    def _file(self, file: str) -> Path | None:
        if not self.is_folder:
            return _download(self.name, file, self.revision)
        return Path(self.name, file) if Path(self.name, file).is_file() else None

    @contextlib.contextmanager
    def reading(self, part: str) -> Iterator[None]:
        """Turns a failure to read a part of the model into one message."""
        from huggingface_hub.errors import StrictDataclassError

        faults = (OSError, ValueError, KeyError, ImportError, StrictDataclassError)
        try:
            yield
        except InputError:
            raise
        except (*faults, safetensors.SafetensorError) as error:
            if "trust_remote_code" in str(error):
                raise InputError(
                    f"{self.name} needs code from its own repository, which has not been run. If "
                    "you have read that code and trust it, set trust_remote_code."
                ) from error
            cause = " ".join(str(error).split())[:300]
            raise InputError(
                f"The {part} of {self.name} cannot be read ({cause}). Fetch or save it again."
            ) from error


def import_transformers() -> Any:
    # Without PyTorch, the import warns that no model will work, which is not so of the ports.
    logging.getLogger("transformers").addFilter(_is_not_about_pytorch)
    import transformers

    return transformers


def _is_not_about_pytorch(record: logging.LogRecord) -> bool:
    return "PyTorch was not found" not in record.getMessage()


def _revision_of_folder(name: str, revision: str | None) -> str:
    folder = os.path.join(name, revision) if revision else name
    if Path(folder, "config.json").is_file():
        return folder
    if revision:
        found = sorted(sorted(p.parent.name for p in Path(name).glob("*/config.json")), key=len)
        raise InputError(
            f"revision={revision!r} is not a model inside the folder {name}. "
            + (f"Choose from: {', '.join(found)}." if found else "Leave revision out.")
        )
    raise InputError(
        f"The folder {name} has no config.json. For model, give a folder that save_pretrained "
        "wrote, or a name on the Hugging Face Hub."
    )


def _download(name: str, file: str, revision: str | None) -> Path | None:
    from huggingface_hub import errors, hf_hub_download

    try:
        return Path(hf_hub_download(name, file, revision=revision))
    except (errors.HFValidationError, errors.HfHubHTTPError, errors.EntryNotFoundError):
        return None


def _hash_folder(folder: Path, with_code: bool) -> str:
    patterns = [*DEFINING_FILES, *["*.py"] * with_code]
    if not any(folder.glob(f"{WEIGHTS}*")):
        patterns.append("pytorch_model*.bin*")
    digest = hashlib.sha256()
    for path in sorted({p for pattern in patterns for p in folder.glob(pattern)}):
        if path.is_file():
            with path.open("rb") as file:
                digest.update(os.fsencode(path.name) + hashlib.file_digest(file, "sha256").digest())
    return f"sha256:{digest.hexdigest()}"
