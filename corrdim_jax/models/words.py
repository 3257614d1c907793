"""Words that a user names, as tokens."""

from typing import Any

from corrdim_jax.errors import InputError, whole_number


def token_of(word: Any, vocabulary: int, model: Any) -> int:
    """The id of a word that is one token of `model`. An id stays as it is, and needs no model."""
    if not isinstance(word, str):
        return whole_number("A token id", word, 0, vocabulary - 1)
    ids = model.encode(word)
    if not model.provenance:  # Some tokenizers put a space before the first word of a text.
        before, both = model.encode("\n").tolist(), model.encode(f"\n{word}")
        ids = both[len(before) :] if both[: len(before)].tolist() == before else ids
    if len(ids) != 1:
        pieces = [model.decode(ids[i : i + 1]) for i in range(len(ids))]
        raise InputError(
            f"{word!r} is not one token of {model.name}, but {pieces}. Give one token, with its "
            "leading space if it has one, or its id."
        )
    return int(ids[0])
