"""Estimates of time, scaled from rates that were measured on two CPU cores."""

from typing import Any

import corrdim_jax as cd
from corrdim_jax.grammar_defaults import CHAIN, PROBABILISTIC

BASIS = (
    "That is for two CPU cores with nothing finished yet, at 2,500 window tokens a second for "
    "GPT-2 small (other models in proportion to their weights), 5 ns a pair of 1000 columns, and "
    "10 million sampled words a second for grammars (all rates: experiments/common/rates.py). For "
    "another machine, time a smaller run there and scale it."
)
DISTIL, SMALL, XL = "distilbert/distilgpt2", "openai-community/gpt2", "openai-community/gpt2-xl"
# Millions of weights, so that a dry run needs no download.
WEIGHTS = {
    DISTIL: 82,
    SMALL: 124,
    "openai-community/gpt2-medium": 355,
    "openai-community/gpt2-large": 774,
    XL: 1558,
    "HuggingFaceTB/SmolLM2-135M": 135,
    "01-ai/Yi-6B": 6000,
    "01-ai/Yi-34B": 34_000,
    "malteos/gpt2-xl-wechsel-german": 1558,
    "nlp-waseda/gpt2-xl-japanese": 1558,
    "IDEA-CCNL/Wenzhong2.0-GPT2-3.5B-chinese": 3500,
    "facebook/musicgen-small": 300,
    "facebook/musicgen-large": 3300,
}
WINDOW_TOKENS_A_SECOND = 2500
HEAD_IN_WINDOW_TOKENS = 0.8
SECONDS_A_PAIR_AND_COLUMN = 5e-12
SECONDS_A_WORD, SECONDS_A_WEIGHT, WORDS_A_SENTENCE = 1e-7, 3e-8, 16.3
SECONDS_A_PARSE = 0.0075  # Of a sentence's prefixes, with 40 hidden symbols.
SECONDS_A_TRAINED_TOKEN = 1.5e-5  # With the default sizes of `train`.


def reading(model: str, rows: int, context: int, stride: int) -> float:
    """The seconds that a model takes to make rows. Each costs its share of a window."""
    tokens = rows * (context / stride + HEAD_IN_WINDOW_TOKENS)
    return tokens / WINDOW_TOKENS_A_SECOND * _millions_of_weights(model) / WEIGHTS[SMALL]


def counting(points: int, columns: int) -> float:
    return points**2 / 2 * max(columns, 1000) * SECONDS_A_PAIR_AND_COLUMN


def sampling(point: Any) -> float:
    """The seconds for a `grammar.Point`. A chain draws each word anew for each proposal."""
    passes = {PROBABILISTIC: 1, CHAIN: point.proposals}.get(point.model, point.hidden**3 / 6400)
    words = point.sentences * WORDS_A_SENTENCE * max(passes, 1)
    weights = point.hidden * (point.hidden**2 + point.observed)
    return point.grammars * (words * SECONDS_A_WORD + weights * SECONDS_A_WEIGHT)


def parsing(sentences: int, hidden: int) -> float:
    return sentences * SECONDS_A_PARSE * (hidden / 40) ** 2


def _millions_of_weights(model: str) -> float:
    if model in WEIGHTS:
        return WEIGHTS[model]
    opened = cd.LanguageModel(model)
    config = opened.config.decoder if opened.hears else opened.config.get_text_config()
    width = config.hidden_size
    return (12 * config.num_hidden_layers * width + opened.vocabulary) * width / 1e6


def duration(seconds: float) -> str:
    for unit, size in {"days": 86_400, "hours": 3600, "minutes": 60}.items():
        if seconds >= 2 * size:
            return f"{seconds / size:,.0f} {unit}"
    return f"{seconds:.0f} s" if seconds >= 1 else "under 1 s"
