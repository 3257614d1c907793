"""A model's rows for a text, which can be measured many times, and their stored format."""

import dataclasses
import json
import zipfile
from typing import Any

import numpy as np

from corrdim_jax import files, limits
from corrdim_jax.errors import InputError

FORMAT = "corrdim-jax trajectory"
FORMAT_VERSION = 1
HEADER = "corrdim_jax"
_ARRAYS = ("probs", "positions", "top_token", "top_probability", "entropy", "surprisal")
_PLAIN = ("vocabulary", "settings", "source", "notes", "versions")


@dataclasses.dataclass(frozen=True, eq=False, repr=False)
class Trajectory:
    """Every row that a model made of a text, before any selection.

    Attributes:
        probs: Row i is the distribution for the token at `positions[i]`, summed into buckets.
        positions: Places in the tokenised text.
        top_token: The likeliest token of each row, over the whole vocabulary.
        top_probability: Its probability, which `eta` is compared with.
        entropy: Each row's entropy over the whole vocabulary, in bits.
        surprisal: −log₂ of the probability that the row gave to the token that came.
        vocabulary: The number of tokens that the model knows.
        settings: The model, its revision and the windows.
        source: A hash of the input, and its file if it had one.
        notes: Cautions that every result from these rows repeats.
        versions: The packages that made the rows.
    """

    probs: np.ndarray
    positions: np.ndarray
    top_token: np.ndarray
    top_probability: np.ndarray
    entropy: np.ndarray
    surprisal: np.ndarray
    vocabulary: int
    settings: dict[str, Any]
    source: dict[str, Any]
    notes: list[str]
    versions: dict[str, str]

    def __len__(self) -> int:
        return len(self.probs)

    def __repr__(self) -> str:
        rows, columns = self.probs.shape
        return f"Trajectory({rows:,} rows of {columns:,}, model={self.settings['model']!r})"

    def save(self, path: files.PathLike) -> None:
        """Writes a versioned NumPy archive at exactly `path`, atomically. `load` reads it."""
        header = {name: getattr(self, name) for name in _PLAIN}
        text = json.dumps({"format": FORMAT, "format_version": FORMAT_VERSION, **header})
        arrays = {name: getattr(self, name) for name in _ARRAYS}
        with files.writing(path) as file:
            np.savez(file, allow_pickle=False, **{HEADER: text, **arrays})


def is_trajectory(path: files.PathLike) -> bool:
    """Whether a file is a stored trajectory, whatever its name, even if it is cut off."""
    head = files.first_bytes(path)
    # A zip archive begins with the header of its first member, whose name is at byte 30.
    return head.startswith(b"PK\3\4") and head[30:].startswith(f"{HEADER}.npy".encode())


def load_trajectory(path: files.PathLike) -> Trajectory:
    with files.reading(path), zipfile.ZipFile(path) as archive:
        limits.require_memory(sum(member.file_size for member in archive.infolist()), str(path))

        def member(name: str) -> Any:
            with archive.open(f"{name}.npy") as file:
                return np.lib.format.read_array(file, allow_pickle=False)

        try:
            header = json.loads(str(member(HEADER)))
            files.check_format(header, FORMAT, FORMAT_VERSION, path)
            fields = {name: header[name] for name in _PLAIN}
            return Trajectory(**fields, **{name: member(name) for name in _ARRAYS})
        except InputError:
            raise
        except (KeyError, ValueError) as error:
            raise zipfile.BadZipFile(error) from error
