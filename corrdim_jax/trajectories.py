"""A model's rows for a text, which can be measured many times, and their stored format."""

import dataclasses
import hashlib
import json
import numbers
import zipfile
from typing import Any

import numpy as np

from corrdim_jax import files, limits
from corrdim_jax.errors import InputError
from corrdim_jax.models.words import token_of

FORMAT = "corrdim-jax trajectory"
FORMAT_VERSION = 2
HEADER = "corrdim_jax"
_OPTIONAL = ("word_probs", "log_probs")
_ARRAYS = ("probs", "positions", "top_token", "top_probability", "entropy", "surprisal", *_OPTIONAL)
_PLAIN = ("vocabulary", "settings", "source", "notes", "versions", "words")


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
        words: The tokens whose own probabilities were asked for, and their ids.
        word_probs: Those probabilities, a column for each word.
        log_probs: The natural logs of each row, summed into buckets, if they were asked for.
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
    words: dict[str, int] = dataclasses.field(default_factory=dict)
    word_probs: np.ndarray | None = None
    log_probs: np.ndarray | None = None

    def __len__(self) -> int:
        return len(self.probs)

    def __repr__(self) -> str:
        rows, columns = self.probs.shape
        return f"Trajectory({rows:,} rows of {columns:,}, model={self.settings['model']!r})"

    @property
    def origin(self) -> dict[str, Any]:
        """`source`, with the number and the means of the rows as they were before any selection."""
        if "rows" in self.source:
            return self.source
        bits = {"mean_loss": self.surprisal, "mean_entropy": self.entropy}
        means = {name: float(values.mean(dtype=np.float64)) for name, values in bits.items()}
        finite = {name: mean for name, mean in means.items() if np.isfinite(mean)}
        return {**self.source, "rows": len(self), **finite}

    def probability_of(self, word: str | int) -> np.ndarray:
        """A word's probability in each row. It must be among `words`, unless rows are whole."""
        token = self._token_of(word)
        if self.word_probs is not None and token in self.words.values():
            return self.word_probs[:, list(self.words.values()).index(token)]
        if self.probs.shape[1] == self.vocabulary:
            return self.probs[:, token]
        raise InputError(
            f"The buckets do not tell the probability of {word!r}. Make the trajectory again, with "
            f"words=[{word!r}]."
        )

    def select(
        self,
        mask: Any = None,
        *,
        entropy_above: float | None = None,
        entropy_below: float | None = None,
        top_word: str | int | None = None,
        probability_above: float | None = None,
    ) -> "Trajectory":
        """The rows that meet every condition. `measure` applies `eta` too, unless that is None.

        Args:
            mask: One boolean for each row.
            entropy_above: Keeps rows with at least this many bits.
            entropy_below: Keeps rows with fewer bits than this.
            top_word: Keeps rows whose likeliest token is this one, as text or as an id. Text that
                is not among `words` needs the model's tokenizer.
            probability_above: Keeps rows whose likeliest token has a probability above this.
        """
        keep, made = np.ones(len(self), bool), dict[str, Any]()
        for name, bound, meets, values in [
            ("entropy_above", entropy_above, np.greater_equal, self.entropy),
            ("entropy_below", entropy_below, np.less, self.entropy),
            ("probability_above", probability_above, np.greater, self.top_probability),
        ]:
            if bound is not None:
                made[name] = checked_bound(name, bound)
                keep &= meets(values, bound)
        if top_word is not None:
            made["top_token"] = self._token_of(top_word)
            keep &= self.top_token == made["top_token"]
        if mask is not None:
            mask = np.asarray(mask)
            if mask.shape != keep.shape or mask.dtype != bool:
                raise InputError(
                    f"The mask is {mask.dtype} of shape {mask.shape}. Give {len(self):,} booleans."
                )
            keep, made["mask_sha256"] = keep & mask, hashlib.sha256(mask.tobytes()).hexdigest()
        if not made:
            return self
        settings = {**self.settings, "selection": [*self.settings.get("selection", []), made]}
        arrays = {name: array[keep] for name, array in self._arrays().items()}
        return dataclasses.replace(self, **arrays, settings=settings, source=self.origin)

    def own_model(self) -> Any:
        """The model that made the rows, for its tokenizer. Its weights are not read."""
        from corrdim_jax.models.language_model import LanguageModel

        name, revision = self.settings["model"], self.settings["revision"]
        if revision.startswith("logits:"):
            raise InputError(f"{name} has no files, so no known tokenizer. Give token ids.")
        return LanguageModel(name, revision=None if revision.startswith("sha256:") else revision)

    def _token_of(self, word: str | int) -> int:
        if isinstance(word, str) and word in self.words:
            return self.words[word]
        return token_of(word, self.vocabulary, self.own_model() if isinstance(word, str) else None)

    def _arrays(self) -> dict[str, Any]:
        return {name: array for name in _ARRAYS if (array := getattr(self, name)) is not None}

    def save(self, path: files.PathLike) -> None:
        """Writes a versioned NumPy archive at exactly `path`, atomically. `load` reads it."""
        header = {name: getattr(self, name) for name in _PLAIN}
        text = json.dumps({"format": FORMAT, "format_version": FORMAT_VERSION, **header})
        with files.writing(path) as file:
            np.savez(file, allow_pickle=False, **{HEADER: text, **self._arrays()})


def checked_bound(name: str, bound: Any) -> float:
    if not (isinstance(bound, numbers.Real) and 0 <= float(bound) < np.inf):
        raise InputError(f"{name}={bound!r} is out of range. Give a number from 0 up.")
    return float(bound)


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
            fields = {name: header[name] for name in _PLAIN if name in header}
            held = [name for name in _ARRAYS if f"{name}.npy" in archive.namelist()]
            return Trajectory(**fields, **{name: member(name) for name in held})
        except InputError:
            raise
        except (KeyError, TypeError, ValueError) as error:
            raise zipfile.BadZipFile(error) from error
