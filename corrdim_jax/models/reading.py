"""A text and the settings by which a model reads it, checked before the model runs."""

import dataclasses
from collections.abc import Iterable
from typing import Any

import numpy as np

from corrdim_jax import limits
from corrdim_jax.errors import InputError, checked_seed, one_of, whole_number
from corrdim_jax.inputs.audio import Audio
from corrdim_jax.models import controls
from corrdim_jax.models.language_model import LanguageModel
from corrdim_jax.models.words import token_of
from corrdim_jax.settings import DEFAULT_TOKENS, SHUFFLES

LEAST_CONTEXT_FOR_LONG_STRIDES = 128
MOST_WORDS = 100


@dataclasses.dataclass(frozen=True)
class Reading:
    """Which positions of a text a model reads, with how much context, and what is kept of them."""

    model: LanguageModel
    context: int
    stride: int
    skip: int
    tokens: int | None
    bos: bool
    buckets: int | None
    shuffle: str | None
    seed: int
    words: dict[str, int]
    log_probs: bool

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
        shuffle: Any,
        seed: Any,
        words: Any = (),
        log_probs: Any = False,
    ) -> "Reading":
        if context is None:
            context = min(model.usual_context, model.max_context - bool(bos))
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
        words = (
            list(words) if isinstance(words, Iterable) and not isinstance(words, str) else [words]
        )
        whole_number("The number of words", len(words), 0, MOST_WORDS)
        if shuffle is not None and model.random_seed not in (None, seed):
            raise InputError(
                f"The weights were drawn with seed={model.random_seed}. Use that seed."
            )
        return cls(
            model=model,
            context=context,
            stride=whole_number("stride", stride, 1, context),
            skip=whole_number("skip", skip, 0, limits.MOST_POINTS),
            tokens=tokens,
            bos=bool(bos),
            buckets=limits.checked_buckets(buckets),
            shuffle=None if shuffle is None else one_of("shuffle", shuffle, SHUFFLES),
            seed=checked_seed(seed),
            words={str(word): token_of(word, model.vocabulary, model) for word in words},
            log_probs=bool(log_probs),
        )

    @property
    def settings(self) -> dict[str, Any]:
        names = ["context", "stride", "skip", "tokens", "bos", "buckets"]
        names += ["shuffle", "seed"] * bool(self.shuffle)
        return {**self.model.settings, **{name: getattr(self, name) for name in names}}

    @property
    def columns(self) -> int:
        return min(self.buckets or self.model.vocabulary, self.model.vocabulary)

    @property
    def tokens_wanted(self) -> int:
        """One more than is read, to tell whether the text goes on."""
        return self.skip + (self.tokens or limits.MOST_POINTS) + 1

    def past_training(self, text_or_ids: Any) -> tuple["Reading", list[str]]:
        """Passes over what the model was trained on, unless `skip` says where to begin."""
        learnt = self.model.provenance
        if learnt is None:
            return self, []
        ids = self._ids(text_or_ids, learnt.tokens + self.tokens_wanted)
        end = learnt.end_in(ids)
        if end <= self.skip:
            return self, []
        fact = f"The model was trained on the first {min(end, len(ids)):,} tokens of this input"
        if self.skip:
            return self, [f"{fact}, so this dimension may be false. Leave skip at 0 to pass them."]
        if len(ids) <= end:
            raise InputError(
                f"{fact}, and no more follow. Give an input that it has not seen, or skip=1 to "
                "measure this one all the same."
            )
        return dataclasses.replace(self, skip=end), [f"{fact}, so those were skipped."]

    def token_ids(self, text_or_ids: Any) -> tuple[np.ndarray, list[str]]:
        """The ids up to the last position to measure, and a note if the text goes on."""
        ids = self._ids(text_or_ids, self.tokens_wanted)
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
        elif self.tokens not in (None, DEFAULT_TOKENS) and len(ids) < self.tokens_wanted - 1:
            notes.append(
                f"The text ends after {len(ids) - self.skip:,} of the {self.tokens:,} tokens that "
                "were asked for. The dimension grows with length, so compare it with care."
            )
        if self.shuffle:
            start = max(self.skip - self.context, 0)
            ids = controls.shuffled(ids, start, self.shuffle, self.seed, self.model)
        return ids, notes

    def _ids(self, given: Any, most: int) -> np.ndarray:
        if isinstance(given, Audio):
            return self.model.encode(given, most)
        if self.model.hears:
            raise InputError(f"{self.model.name} reads audio. Give it a recording.")
        if isinstance(given, list) and any(np.ndim(row) for row in given[1:2]):
            raise InputError("There are several sequences of token ids. Give one at a time.")
        ids = np.asarray(self.model.encode(given, most) if isinstance(given, str) else given)
        if ids.ndim == 2 and len(ids) == 1:  # As a tokenizer returns them.
            ids = ids[0]
        if ids.ndim != 1 or (ids.dtype.kind not in "iu" and len(ids)):
            raise InputError(
                f"The text is a {type(given).__name__} of shape {ids.shape} and type {ids.dtype}. "
                "Give one string, or one sequence of integer token ids."
            )
        ids = ids[:most]
        # JAX would clamp a bad id without a word.
        bad = (ids < 0) | (ids >= self.model.vocabulary)
        if bad.any():
            raise InputError(
                f"Token {bad.argmax()} has the id {ids[bad.argmax()]}, and {self.model.name} knows "
                f"0 to {self.model.vocabulary - 1}. Use this model's own tokenizer."
            )
        return ids.astype(np.int32)
