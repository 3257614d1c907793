"""A network with its tokenizer and its origin."""

import functools
import os
from typing import Any

import numpy as np

from corrdim_jax import limits
from corrdim_jax.errors import InputError, checked_seed, one_of, whole_number
from corrdim_jax.inputs.audio import Audio
from corrdim_jax.inputs.text import has_words, normalise
from corrdim_jax.models.bridge import Bridge, causal_model
from corrdim_jax.models.checkpoints import Checkpoint
from corrdim_jax.models.music import MusicGen
from corrdim_jax.models.ports import PORTS, Port
from corrdim_jax.models.provenance import Provenance, encode_characters
from corrdim_jax.settings import DEFAULT_CONTEXT, DEFAULT_MUSIC_MODEL, DTYPES

# Cutting a text changes only its last few tokens. This many past the last one needed are dropped.
CUT_MARGIN = 1000
TOKENISER_BYTES = 100  # Its working memory, for each character.
READS_JUMAN_WORDS = "nlp-waseda/gpt2"


class LanguageModel:
    """A causal model. It takes the arguments of `load_model`, and reads weights when needed."""

    provenance: Provenance | None = None
    random_seed: int | None = None
    usual_context = DEFAULT_CONTEXT
    has_files = True

    def __init__(
        self,
        name: str | os.PathLike[str],
        dtype: Any = None,
        *,
        revision: str | int | None = None,
        random_weights: bool = False,
        seed: int = 0,
        bridge: bool = False,
        shards: int | None = None,
        trust_remote_code: bool = False,
    ) -> None:
        self.dtype = dtype_name(dtype)
        self.random_seed = checked_seed(seed) if random_weights else None
        shards = None if shards is None else whole_number("shards", shards, 1)
        self.checkpoint = Checkpoint.find(name, revision, trust_remote_code)
        self.name, self.revision = self.checkpoint.name, self.checkpoint.revision
        self.config = self.checkpoint.read("Config")
        self.provenance = Provenance.of(self.config)
        origin = self.checkpoint, self.config, self.dtype, self.random_seed
        self.runner: Port | Bridge
        if self.config.model_type == "musicgen":
            self.runner = music = MusicGen(*origin)
            self.vocabulary, self.start_token = self.config.decoder.vocab_size, None
            self.max_context, self.usual_context = music.max_context, music.usual_context
        else:
            self.vocabulary, self.max_context, self.start_token = sizes_of(self.config)
            if self.config.model_type in PORTS and not bridge:
                self.runner = Port(*origin, shards)
            else:
                self.runner = Bridge(causal_model(*origin), self.name, self.dtype, self.max_context)
        if shards not in (None, 1) and not isinstance(self.runner, Port):
            raise InputError(
                f"{self.name} runs through the bridge, on one device. Leave shards out."
            )

    def __repr__(self) -> str:
        return f"LanguageModel({self.name!r}, dtype={self.dtype!r})"

    @property
    def settings(self) -> dict[str, Any]:
        """What a result records of the model."""
        origin = {"model": self.name, "revision": self.revision, "dtype": self.dtype}
        if self.random_seed is None:
            return origin
        drawn_by = {"bridge": True} if isinstance(self.runner, Bridge) else {}
        return {**origin, "random_weights": True, "seed": self.random_seed, **drawn_by}

    @functools.cached_property
    def tokenizer(self) -> Any:
        """The model's own tokenizer, from transformers."""
        return self.checkpoint.tokenizer()

    @property
    def network(self) -> Any:
        """Token ids in, logits out: a Flax NNX module or, through the bridge, what that runs."""
        return self.runner.network

    @property
    def hears(self) -> bool:
        """Whether the model reads audio, and not text."""
        return isinstance(self.runner, MusicGen)

    def encode(self, text: str | Audio, limit: int | None = None) -> np.ndarray:
        """The first `limit` token ids of a text. Special tokens are neither added nor read."""
        if isinstance(text, Audio):
            if not isinstance(self.runner, MusicGen):
                raise InputError(f"{self.name} cannot read audio. Use {DEFAULT_MUSIC_MODEL}.")
            return self.runner.encode(text, limit)
        if READS_JUMAN_WORDS in self.name and len(text) > 200 and not has_words(text):
            raise InputError(
                f"{self.name} reads words that Juman++ has split, and this text has few spaces. "
                "Split it first: `jumanpp --segment < book.txt > words.txt`."
            )
        if self.provenance and self.provenance.alphabet:
            head = normalise(text[: limit and 2 * limit + CUT_MARGIN])[:limit]
            return encode_characters(head, self.provenance.alphabet)
        characters = len(text) if limit is None else 5 * (limit + CUT_MARGIN)
        while True:
            size = min(characters, len(text))
            limits.require_memory(size * TOKENISER_BYTES, f"Tokenising {size:,} characters")
            ids = self.tokenizer.encode(
                normalise(text[:characters]),
                add_special_tokens=False,
                split_special_tokens=True,
                verbose=False,
            )
            if limit is None or characters >= len(text) or len(ids) >= limit + CUT_MARGIN:
                return np.array(ids[:limit], np.int32)
            characters *= 2

    def decode(self, ids: np.ndarray) -> str:
        """The text of token ids, with its spaces as they were."""
        return self.tokenizer.decode(ids.tolist(), clean_up_tokenization_spaces=False)


def sizes_of(config: Any) -> tuple[int, int, int | None]:
    """The vocabulary, the longest context and the start token. A recurrent model has no limit."""
    text = config.get_text_config()
    longest = getattr(text, "max_position_embeddings", None) or getattr(text, "max_seq_len", -1)
    longest = min(longest, limits.MOST_CONTEXT) if longest > 0 else limits.MOST_CONTEXT
    return getattr(text, "vocab_size", 0), longest, getattr(text, "bos_token_id", None)


def dtype_name(dtype: Any) -> str:
    """The name of a supported dtype, given as a name or a type. None is float32."""
    name = getattr(dtype, "__name__", str(dtype))
    return DTYPES[0] if dtype is None else one_of("dtype", name, DTYPES)
