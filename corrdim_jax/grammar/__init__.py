"""The Random Language Model (arXiv 1809.01201): random grammars, sampled and measured."""

from corrdim_jax.grammar.corpora import bracketed_trees, save_corpus, text_lines, token_ids
from corrdim_jax.grammar.ensemble import Grammar, random_grammar
from corrdim_jax.grammar.entropies import (
    BlockEntropies,
    differential_entropy,
    grassberger,
    hidden_entropies,
    surface_entropies,
    zipf_tables,
)
from corrdim_jax.grammar.expectations import ClosedForms, closed_forms
from corrdim_jax.grammar.inside import (
    NextTokens,
    next_tokens,
    prefix_log_probability,
    sentence_log_probability,
)
from corrdim_jax.grammar.order import Order, order_parameters, order_tensor
from corrdim_jax.grammar.samplers import sample
from corrdim_jax.grammar.sentences import Sentences
from corrdim_jax.grammar.statistics import Statistics
from corrdim_jax.grammar.sum_product import log_partition
from corrdim_jax.grammar.sweep import Point, measure_point, member
from corrdim_jax.grammar.trees import emission_probability, length_probability
from corrdim_jax.grammar_defaults import MODELS

__all__ = [
    "MODELS",
    "BlockEntropies",
    "ClosedForms",
    "Grammar",
    "NextTokens",
    "Order",
    "Point",
    "Sentences",
    "Statistics",
    "bracketed_trees",
    "closed_forms",
    "differential_entropy",
    "emission_probability",
    "grassberger",
    "hidden_entropies",
    "length_probability",
    "log_partition",
    "measure_point",
    "member",
    "next_tokens",
    "order_parameters",
    "order_tensor",
    "prefix_log_probability",
    "random_grammar",
    "sample",
    "save_corpus",
    "sentence_log_probability",
    "surface_entropies",
    "text_lines",
    "token_ids",
    "zipf_tables",
]
