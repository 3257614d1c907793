"""The paper's shuffled texts, which keep the words and destroy their order."""

import re
from typing import Any

import numpy as np

from corrdim_jax.errors import InputError
from corrdim_jax.inputs.text import has_words


def shuffle_words(text: str, seed: int) -> str:
    """The same words in a random order, with the white space where it was."""
    words = re.findall(r"\S+", text)
    order = iter(np.random.default_rng(seed).permutation(len(words)))
    return re.sub(r"\S+", lambda _: words[next(order)], text)


def shuffled(ids: np.ndarray, start: int, unit: str, seed: int, model: Any) -> np.ndarray:
    """`ids`, with the words or the tokens from `start` on in a random order."""
    if unit == "tokens":
        return np.concatenate([ids[:start], np.random.default_rng(seed).permutation(ids[start:])])
    text = model.decode(ids[start:]) if ids.ndim == 1 else ""
    if not has_words(text):
        raise InputError(
            "shuffle=words needs words between spaces, and this input has few. Use shuffle=tokens."
        )
    return np.concatenate([ids[:start], model.encode(shuffle_words(text, seed), len(ids) - start)])
