"""What a model that was trained here says, in its config, of the sequence that it learnt."""

import dataclasses
from typing import Any

import numpy as np

from corrdim_jax import files
from corrdim_jax.errors import InputError
from corrdim_jax.inputs.hashes import input_hash

KEY = "corrdim_jax"
FORMAT, FORMAT_VERSION = "corrdim-jax model", 1
OPENING = 4096
# An excerpt or an edited copy is known by its marks: hashes of blocks, evenly spread.
BLOCK, MOST_MARKS = 32, 256
TOKENS_AT_ONCE = 1 << 22


@dataclasses.dataclass(frozen=True)
class Provenance:
    """The model learnt the first `tokens` of a sequence. `alphabet` is None for token ids.

    `marks` gives, for the hash of a block that occurs once in what was learnt, where it begins.
    """

    tokens: int
    opening_sha256: str
    marks: dict[str, int]
    alphabet: str | None

    @classmethod
    def after_learning(cls, ids: np.ndarray, alphabet: str | None) -> "Provenance":
        starts = range(0, len(ids) - BLOCK + 1, max(BLOCK, len(ids) // MOST_MARKS))
        places, hashes = _find(ids, [_block_hashes(ids[at : at + BLOCK])[0] for at in starts])
        _, first, counts = np.unique(hashes, return_index=True, return_counts=True)
        marks = {f"{hashes[i]:x}": int(places[i]) for i in first[counts == 1]}
        return cls(len(ids), input_hash(ids[:OPENING]), marks, alphabet)

    @classmethod
    def of(cls, config: Any) -> "Provenance | None":
        if (stored := getattr(config, KEY, None)) is None:
            return None
        files.check_format(stored, FORMAT, FORMAT_VERSION, config.name_or_path)
        return cls(**{field.name: stored[field.name] for field in dataclasses.fields(cls)})

    def config_entry(self) -> dict[str, Any]:
        return {KEY: {"format": FORMAT, "format_version": FORMAT_VERSION, **vars(self)}}

    def end_in(self, ids: np.ndarray) -> int:
        """Where the training data ends, or would end, in a sequence. 0 if it is not there."""
        if input_hash(ids[: min(OPENING, self.tokens)]) == self.opening_sha256:
            return self.tokens
        places, hashes = _find(ids, [int(mark, 16) for mark in self.marks])
        learnt_at = np.array([self.marks[f"{mark:x}"] for mark in hashes], int)
        # One mark can recur by chance. Two, as far apart as they were, do not.
        shifts, votes = np.unique(places - learnt_at, return_counts=True)
        return int((shifts[votes > 1] + self.tokens).max(initial=0))


def _block_hashes(ids: np.ndarray) -> np.ndarray:
    """A hash of the block that begins at each place, made by doubling its length."""
    hashes, width = ids.astype(np.uint64) + 1, 1
    while width < BLOCK:
        hashes = hashes[:-width] * np.uint64(pow(0x9E3779B97F4A7C15, width, 2**64)) + hashes[width:]
        width *= 2
    return hashes


def _find(ids: np.ndarray, wanted: list[Any]) -> tuple[np.ndarray, np.ndarray]:
    """The places and the hashes of the blocks whose hash is wanted."""
    table = np.unique(np.array([0, *wanted], np.uint64))
    places, found = [np.zeros(0, int)], [table[:0]]
    for start in range(0, len(ids) - BLOCK + 1, TOKENS_AT_ONCE):
        hashes = _block_hashes(ids[start : start + TOKENS_AT_ONCE + BLOCK - 1])
        hits = np.flatnonzero(table.take(table.searchsorted(hashes), mode="clip") == hashes)
        places.append(start + hits)
        found.append(hashes[hits])
    return np.concatenate(places), np.concatenate(found)


def encode_characters(text: str, alphabet: str) -> np.ndarray:
    """Each character's place in the alphabet."""
    if unknown := "".join(sorted(set(text) - set(alphabet))):
        raise InputError(
            f"The text holds {unknown[:20]!r}, which the model never saw. Remove those characters, "
            "or train again with them in alphabet."
        )
    numbered = text.translate({ord(character): i for i, character in enumerate(alphabet)})
    return np.frombuffer(numbered.encode("utf-32-le", "surrogatepass"), "<i4")
