"""A sequence of characters or token ids, as the model that learns it sees it."""

import re
from typing import Any, NamedTuple

import numpy as np

from corrdim_jax import limits
from corrdim_jax.errors import InputError, whole_number
from corrdim_jax.inputs.text import normalise
from corrdim_jax.models.provenance import encode_characters

MOST_VOCABULARY = 2**18
_NUMBERS = re.compile(r"[\s\[]*(\d{1,6}[\s,;\]]+){50,}\d{0,6}")


class Symbols(NamedTuple):
    """Ids below `vocabulary`. For a text, id i is the character `alphabet[i]`."""

    ids: np.ndarray
    vocabulary: int
    alphabet: str | None


def as_symbols(sequence: Any, alphabet: str, vocabulary: int | None) -> Symbols:
    """`alphabet` adds characters that a text lacks, and `vocabulary` ids that do not occur."""
    if isinstance(sequence, str):
        if vocabulary is not None:
            raise InputError("vocabulary applies to token ids. For a text, give alphabet.")
        if _NUMBERS.fullmatch(sequence[:10_000]):
            raise InputError(
                "The text is a list of numbers, whose digits would be learnt one by one. Give "
                "token ids as integers, or as a .npy file: np.save(FILE, ids)."
            )
        limits.require_memory(12 * len(sequence), f"{len(sequence):,} characters")
        text = normalise(sequence)
        alphabet = "".join(sorted({*text, *alphabet}))
        found = Symbols(encode_characters(text, alphabet), len(alphabet), alphabet)
    else:
        ids = np.asarray(sequence)
        if ids.ndim != 1 or ids.dtype.kind not in "iu" or not len(ids) or ids.min() < 0 or alphabet:
            raise InputError(
                f"The sequence is {ids.dtype} of shape {ids.shape}. Give one string, or one "
                "sequence of token ids from 0 up, with no alphabet."
            )
        least = whole_number("The largest id", ids.max(), 0, MOST_VOCABULARY - 1) + 1
        size = whole_number("vocabulary", vocabulary or least, least, MOST_VOCABULARY)
        found = Symbols(ids, size, None)
    if found.vocabulary < 2:
        raise InputError("The sequence has fewer than two different symbols. Check the input.")
    return found
