"""A text and the settings by which a model reads it, checked before the model runs."""

import dataclasses
import hashlib
import os
from typing import Any

import numpy as np

from corrdim_jax import limits
from corrdim_jax.errors import InputError, whole_number
from corrdim_jax.models.language_model import LanguageModel, dtype_name

LEAST_CONTEXT_FOR_LONG_STRIDES = 128


def open_model(model: Any, dtype: Any) -> LanguageModel:
    """A model from a name, a folder or a model, without reading its weights yet."""
    if isinstance(model, str | os.PathLike):
        return LanguageModel(model, dtype)
    if not isinstance(model, LanguageModel):
        raise InputError(
            f"model is a {type(model).__name__}. Give a name, a folder, or what load_model returns."
        )
    if dtype is not None and dtype_name(dtype) != model.dtype:
        raise InputError(f"The model was loaded in {model.dtype}. Pass dtype to load_model.")
    return model


@dataclasses.dataclass(frozen=True)
class Reading:
    """Which positions of a text a model reads, with how much context, into how many buckets."""

    model: LanguageModel
    context: int
    stride: int
    skip: int
    tokens: int | None
    bos: bool
    buckets: int | None

    @classmethod
    def checked(
        cls,
        model: LanguageModel,
        *,
        context: Any,
        stride: Any,
        skip: Any,
        tokens: Any,
        bos: Any,
        buckets: Any,
    ) -> "Reading":
        context = whole_number("context", context, 1)
        if context + bool(bos) > model.max_context:
            raise InputError(
                f"context={context} is past the limit of {model.name}, which reads "
                f"{model.max_context} tokens{', the start token included' if bos else ''}. Give a "
                f"context of at most {model.max_context - bool(bos)}."
            )
        if bos and model.start_token not in range(model.vocabulary):
            raise InputError(f"{model.name} has no start token. Turn bos off.")
        if stride is None:
            stride = context // 2 if context >= LEAST_CONTEXT_FOR_LONG_STRIDES else 1
        if tokens is not None:
            tokens = whole_number("tokens", tokens, 1, limits.MOST_POINTS)
        return cls(
            model=model,
            context=context,
            stride=whole_number("stride", stride, 1, context),
            skip=whole_number("skip", skip, 0, limits.MOST_POINTS),
            tokens=tokens,
            bos=bool(bos),
            buckets=limits.checked_buckets(buckets),
        )

    @property
    def settings(self) -> dict[str, Any]:
        model = {"model": self.model.name, "revision": self.model.revision}
        return {**vars(self), **model, "dtype": self.model.dtype}

    @property
    def columns(self) -> int:
        return min(self.buckets or self.model.vocabulary, self.model.vocabulary)

    @property
    def tokens_wanted(self) -> int:
        """One more than is read, to tell whether the text goes on."""
        return self.skip + (self.tokens or limits.MOST_POINTS) + 1

    def token_ids(self, text_or_ids: Any) -> tuple[np.ndarray, list[str]]:
        """The ids up to the last position to measure, and a note if the text goes on."""
        is_text = isinstance(text_or_ids, str)
        ids = self.model.encode(text_or_ids, self.tokens_wanted) if is_text else text_or_ids
        ids = self._checked_ids(ids)
        if len(ids) < self.tokens_wanted and not getattr(text_or_ids, "complete", True):
            raise InputError(
                f"The head of the file that was read has only {len(ids):,} tokens, fewer than were "
                "asked for. Remove what pads the file, or lower tokens."
            )
        if len(ids) <= max(self.skip, 1):
            cause = f"and skip={self.skip} passes over them all" if self.skip else "so no rows"
            raise InputError(f"The text has {len(ids):,} tokens, {cause}. Give a longer text.")
        notes = []
        if len(ids) == self.tokens_wanted:
            if self.tokens is None:
                raise InputError(
                    f"The text is past the limit of {limits.MOST_POINTS:,} tokens. Set tokens."
                )
            ids = ids[:-1]
            notes.append(
                f"The text is longer than what was measured: {self.tokens:,} tokens, from position "
                f"{self.skip:,}. Raise tokens to measure more."
            )
        return ids, notes

    def _checked_ids(self, given: Any) -> np.ndarray:
        ids = np.asarray(given)
        if ids.ndim == 2 and len(ids) == 1:  # As a tokenizer returns them.
            ids = ids[0]
        if ids.ndim != 1 or (ids.dtype.kind not in "iu" and len(ids)):
            raise InputError(
                f"The text is a {type(given).__name__} of shape {ids.shape} and type {ids.dtype}. "
                "Give one string, or one sequence of integer token ids."
            )
        ids = ids[: self.tokens_wanted]
        # JAX would clamp a bad id without a word.
        bad = (ids < 0) | (ids >= self.model.vocabulary)
        if bad.any():
            raise InputError(
                f"Token {bad.argmax()} has the id {ids[bad.argmax()]}, and {self.model.name} knows "
                f"0 to {self.model.vocabulary - 1}. Use this model's own tokenizer."
            )
        return ids.astype(np.int32)


def input_hash(text_or_ids: Any) -> str:
    """The SHA-256 of a text as UTF-8, or of token ids as little-endian 32-bit integers."""
    digest, step = hashlib.sha256(), 1 << 22
    whole = text_or_ids if isinstance(text_or_ids, str) else np.ravel(text_or_ids)
    for start in range(0, len(whole), step):
        part = whole[start : start + step]
        if isinstance(part, str):
            digest.update(part.encode(errors="surrogatepass"))
        else:
            digest.update(part.astype("<i4").data)
    return digest.hexdigest()
