"""Sentences as token ids, as text, and as bracketed trees."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
from jaxtyping import Int

from corrdim_jax import files
from corrdim_jax.errors import InputError
from corrdim_jax.grammar.sentences import Sentences

LETTERS = "abcdefghijklmnopqrstuvwxyz"


def token_ids(sentences: Sentences) -> Int[np.ndarray, " ids"]:
    """All the words in one array, with the id T after each sentence."""
    return np.insert(sentences.tokens, np.cumsum(sentences.lengths), sentences.observed)


def _spelling(observed: int) -> list[str]:
    """The words a to z, then aa, ab and so on."""
    words = list(LETTERS)
    for index in range(observed - len(LETTERS)):
        words.append(words[index // len(LETTERS)] + LETTERS[index % len(LETTERS)])
    return words


def text_lines(sentences: Sentences) -> Iterator[str]:
    """Each sentence as words between spaces. Words 0, 1, ..., 26, ... are a, b, ..., aa, ..."""
    spelling = _spelling(sentences.observed)
    for words in sentences.split():
        yield " ".join([spelling[word] for word in words.tolist()])


def bracketed_trees(sentences: Sentences) -> Iterator[str]:
    """Each derivation as `nltk.Tree.fromstring` reads it, such as (S0 (S2 a) (S1 b))."""
    spelling, words = _spelling(sentences.observed), iter(sentences.tokens)
    parts: list[str] = []
    closings = [0]  # For each node that is waiting, the brackets of others that end with it.
    for label, branch in zip(sentences.labels, sentences.branches, strict=True):
        if branch:
            parts.append(f"(S{label}")
            closings += [closings.pop() + 1, 0]
        else:
            parts.append(f"(S{label} {spelling[next(words)]})" + ")" * closings.pop())
        if not closings:
            yield " ".join(parts)
            parts, closings = [], [0]


LINES = {".txt": text_lines, ".trees": bracketed_trees}


def check_corpus_target(path: files.PathLike) -> str:
    """Fails now, if saving a corpus at `path` later would. Returns its suffix."""
    suffix = Path(path).suffix.lower()
    if suffix not in {".npy", *LINES}:
        raise InputError(
            f"Cannot save a corpus as {path}. End its name in .npy for token ids, .txt for text "
            "or .trees for derivations."
        )
    files.check_writable(path)
    return suffix


def save_corpus(path: files.PathLike, sentences: Sentences) -> None:
    """Writes token ids (.npy), or a line of text (.txt) or a tree (.trees) for each sentence."""
    suffix = check_corpus_target(path)
    with files.writing(path) as file:
        if suffix in LINES:
            file.writelines(f"{line}\n".encode() for line in LINES[suffix](sentences))
        else:
            np.save(file, token_ids(sentences))
