"""One point of the paper's figures: many grammars of one size and temperature, each measured."""

import dataclasses
import math
from collections.abc import Iterator, Sequence
from typing import Any

import jax
import numpy as np

from corrdim_jax import grammar_defaults as defaults
from corrdim_jax import streams
from corrdim_jax.errors import InputError, whole_number
from corrdim_jax.grammar import checks, entropies
from corrdim_jax.grammar.ensemble import Grammar, random_grammar
from corrdim_jax.grammar.order import order_parameters
from corrdim_jax.grammar.samplers import Sampler, blocks, check_method, sample_block
from corrdim_jax.grammar.sentences import Sentences, joined
from corrdim_jax.grammar.statistics import Statistics
from corrdim_jax.keys import checked_key
from corrdim_jax.limits import require_memory

ACCELERATOR_BATCH = 8


@dataclasses.dataclass(frozen=True)
class Point:
    """The settings of one point of a grid. They are checked when it is made.

    Attributes:
        hidden: N, the number of hidden symbols.
        deep_temperature: ε̃_d = ε_d/N³.
        model: "P", "W", "W-normalised-emissions" or "W-metropolis", as in `sample`.
        observed: T, the number of observed symbols.
        surface_temperature: ε̃_s = ε_s/(NT).
        xi: ξ, as in `sample`.
        grammars: How many grammars to draw.
        sentences: How many sentences to draw from each.
        block_length: The longest block whose entropy is measured.
        proposals: The length of each chain, under "W-metropolis".
    """

    hidden: int
    deep_temperature: float
    model: str = defaults.PROBABILISTIC
    observed: int = defaults.OBSERVED
    surface_temperature: float = defaults.SURFACE_TEMPERATURE
    xi: float = defaults.XI
    grammars: int = defaults.GRAMMARS
    sentences: int = defaults.SENTENCES
    block_length: int = defaults.BLOCK_LENGTH
    proposals: int = defaults.PROPOSALS

    def __post_init__(self) -> None:
        for name in ("deep_temperature", "surface_temperature"):
            checks.checked_temperature(name, getattr(self, name))
        checks.checked_xi(self.xi)
        whole_number("block_length", self.block_length, 1, defaults.MOST_BLOCK_LENGTH)
        grammars = checks.checked_count("grammars", self.grammars)
        _check_room(self, len(streams.stream_devices(grammars)))
        for name, value in vars(self).items():  # NumPy's numbers are not JSON.
            if isinstance(value, np.generic):
                object.__setattr__(self, name, value.item())

    @property
    def reduced_temperature(self) -> float:
        """x = ε̃_d ln²N, which is near 1 at the transition."""
        return self.deep_temperature * math.log(self.hidden) ** 2


def _check_room(point: Point, at_once: int) -> None:
    hidden, observed = checks.checked_sizes(point.hidden, point.observed, at_once)
    sentences = checks.checked_sentences(point.sentences, point.xi, at_once)
    check_method(point.model, point.proposals, hidden, sentences, point.xi, at_once)
    needed = int(point.grammars) * (16 * (hidden + observed) + 4096)
    require_memory(needed, f"The results of grammars={point.grammars}", remedy="Draw fewer.")


@jax.jit
def _keys(key: jax.Array, index: int) -> tuple[jax.Array, ...]:
    return tuple(jax.random.split(jax.random.fold_in(key, index)))


def member(key: Any, point: Point, index: int = 0) -> tuple[jax.Array, Grammar]:
    """The key of the sentences, and the grammar, that `measure_point` uses for grammar `index`."""
    index = whole_number("index", index, 0, 2**31 - 1)
    grammar_key, sentence_key = _keys(checked_key(key), index)
    return sentence_key, random_grammar(
        grammar_key, point.hidden, point.deep_temperature, point.observed, point.surface_temperature
    )


def _measured(sentences: Sentences, block_length: int) -> dict[str, Any]:
    values: dict[str, Any] = {}
    measures = {"hidden": entropies.hidden_entropies, "surface": entropies.surface_entropies}
    for (side, measure), zipf in zip(
        measures.items(), entropies.zipf_tables(sentences), strict=True
    ):
        found = measure(sentences, block_length)
        values[f"{side}_entropy"] = found.entropy
        values[f"{side}_differential_entropy"] = entropies.differential_entropy(found.entropy)
        values[f"{side}_undersampled"] = found.undersampled
        values[f"{side}_zipf"] = zipf
    values |= order_parameters(sentences)._asdict()
    if sentences.acceptance is not None:
        # A sentence of one word has one labelling, and accepts it every time.
        values["acceptance"] = sentences.acceptance[sentences.lengths > 1].mean()
    return values | {"tokens": len(sentences.tokens), "redrawn": sentences.redrawn}


def _measure_batch(key: jax.Array, point: Point, indices: Sequence[int]) -> list[dict[str, Any]]:
    keys, grammars = zip(*(member(key, point, index) for index in indices), strict=True)
    samplers = [Sampler(grammar, point.model, point.proposals) for grammar in grammars]
    parts = [sample_block(keys, samplers, x, point.xi) for x in blocks(point.sentences, point.xi)]
    return [_measured(joined(own), point.block_length) for own in zip(*parts, strict=True)]


def measure_point(
    key: Any, point: Point, *, batch: int | None = None, progress: bool = False
) -> Statistics:
    """Draws a point's grammars and their sentences on every core or device, and measures each.

    Args:
        key: A `jax.random` key. With a grammar's index, it fixes that grammar and its sentences.
        point: The settings.
        batch: How many grammars a device samples in one call. By default it suits the device.
        progress: Show a progress bar on standard error.
    """
    key = checked_key(key)
    if not isinstance(point, Point):
        raise InputError(f"point={point!r:.40} is no Point. Give Point(hidden, deep_temperature).")
    if batch is None:
        batch = 1 if streams.platform() == "cpu" else ACCELERATOR_BATCH
    batch = min(whole_number("batch", batch, 1), point.grammars)
    tasks = [range(point.grammars)[i : i + batch] for i in range(0, point.grammars, batch)]
    devices = streams.stream_devices(len(tasks))
    _check_room(point, batch * len(devices))
    found: dict[int, dict[str, Any]] = {}

    def work(_: Any, tasks: Iterator[range]) -> None:
        for indices in tasks:
            found.update(zip(indices, _measure_batch(key, point, indices), strict=True))

    label = f"N={point.hidden}, temperature {point.deep_temperature:g}" if progress else None
    streams.deal(tasks, work, devices, label)
    values = {name: np.array([found[i][name] for i in range(len(found))]) for name in found[0]}
    return Statistics(point, values)
