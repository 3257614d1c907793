"""What a model that was trained here says, in its config, of the sequence that it learnt."""

import dataclasses
from typing import Any

import numpy as np

from corrdim_jax import files
from corrdim_jax.errors import InputError
from corrdim_jax.inputs.hashes import input_hash

KEY = "corrdim_jax"
FORMAT, FORMAT_VERSION = "corrdim-jax model", 1
OPENING = 4096  # A sequence is known by this many of its first tokens.


@dataclasses.dataclass(frozen=True)
class Provenance:
    """The model learnt the first `tokens` of a sequence. `alphabet` is None for token ids."""

    tokens: int
    opening_sha256: str
    alphabet: str | None

    @classmethod
    def after_learning(cls, ids: np.ndarray, alphabet: str | None) -> "Provenance":
        return cls(len(ids), input_hash(ids[:OPENING]), alphabet)

    @classmethod
    def of(cls, config: Any) -> "Provenance | None":
        if (stored := getattr(config, KEY, None)) is None:
            return None
        files.check_format(stored, FORMAT, FORMAT_VERSION, config.name_or_path)
        return cls(**{field.name: stored[field.name] for field in dataclasses.fields(cls)})

    def config_entry(self) -> dict[str, Any]:
        return {KEY: {"format": FORMAT, "format_version": FORMAT_VERSION, **vars(self)}}

    def was_learnt(self, ids: np.ndarray) -> bool:
        return input_hash(ids[: min(OPENING, self.tokens)]) == self.opening_sha256

    def check_alphabet(self, text: str) -> None:
        if self.alphabet and (unknown := "".join(sorted(set(text) - set(self.alphabet)))):
            raise InputError(
                f"The text holds {unknown[:20]!r}, which the model never saw. Remove those "
                "characters, or train again with them in alphabet."
            )
