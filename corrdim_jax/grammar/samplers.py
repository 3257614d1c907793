"""The four samplers. They share their trees: one key gives the same shapes under every model."""

import math
from collections.abc import Iterator, Sequence
from typing import Any

import jax
import numpy as np

from corrdim_jax import grammar_defaults as defaults
from corrdim_jax import streams
from corrdim_jax.errors import InputError, one_of, whole_number
from corrdim_jax.grammar.checks import checked_sentences, checked_xi
from corrdim_jax.grammar.derivations import Derived, Job, derive
from corrdim_jax.grammar.ensemble import Grammar
from corrdim_jax.grammar.logs import log_sum
from corrdim_jax.grammar.passes import MOST_TREES, laid_out
from corrdim_jax.grammar.sentences import Sentences, joined, up_to
from corrdim_jax.grammar.sum_product import ARITHMETICS, label_by_weight, weigh
from corrdim_jax.grammar.tables import tabulate
from corrdim_jax.grammar.top_down import Chain, label_by_chain, label_from_root
from corrdim_jax.grammar.trees import grow, slots_for
from corrdim_jax.keys import checked_key
from corrdim_jax.limits import require_memory

LABELLERS: dict[str, Any] = {
    defaults.PROBABILISTIC: label_from_root,
    defaults.WEIGHTED: label_by_weight,
    defaults.NORMALISED_EMISSIONS: label_by_weight,
    defaults.CHAIN: label_by_chain,
}
# A small forest has few branches at each depth, and would leave a wide window empty.
NARROW, WIDE, FEW_TREES = 32, 128, 1000


class Sampler:
    """A grammar, made ready for one model."""

    def __init__(self, grammar: Grammar, model: str, proposals: int) -> None:
        self.grammar, self.model, self.proposals = grammar, model, proposals
        self.emissions = tabulate(grammar.log_emissions)
        self.rules = self._rules(0)

    def _rules(self, arithmetic: int) -> Any:
        if LABELLERS[self.model] is label_by_weight:
            leaf = log_sum(self.grammar.log_emissions) * (self.model == defaults.WEIGHTED)
            return weigh(self.grammar, leaf, *ARITHMETICS[arithmetic])
        table = tabulate(self.grammar.log_rules)
        if self.model == defaults.CHAIN:
            return Chain(table, self.emissions.log_sums, np.int32(self.proposals))
        return table

    def finish(self, job: Job, derived: Derived) -> Sentences:
        """The sentences of a job, which runs again in a wider arithmetic if it underflowed."""
        arithmetic = 0
        while LABELLERS[self.model] is label_by_weight and not derived.report:
            arithmetic += 1
            with jax.enable_x64(True):
                (derived,) = derive(label_by_weight, [job._replace(rules=self._rules(arithmetic))])
        trees, nodes = job.forest.trees, job.forest.nodes
        words = derived.words[:nodes]
        branches = words < 0
        sentences = Sentences(
            self.grammar.hidden,
            self.grammar.observed,
            derived.lengths[:trees].copy(),
            words.take(np.flatnonzero(~branches)),
            derived.labels[:nodes].copy(),
            branches,
            derived.report[:trees] / self.proposals if self.model == defaults.CHAIN else None,
        )
        return up_to(sentences, defaults.MOST_WORDS)


@jax.jit
def _keys(key: jax.Array, block: int) -> tuple[jax.Array, ...]:
    """A block's keys: for its shapes, for its labels, and for the trees that it draws again."""
    return tuple(jax.random.split(jax.random.fold_in(key, block), 3))


def blocks(sentences: int, xi: float) -> list[tuple[int, int]]:
    """The index and the size of each block of sentences. They depend on no device."""
    most = min(MOST_TREES, int(MOST_TREES * math.sqrt(defaults.XI / xi)))
    return list(enumerate(min(most, sentences - done) for done in range(0, sentences, most)))


def sample_block(
    keys: Sequence[jax.Array], samplers: Sequence[Sampler], block: tuple[int, int], xi: float
) -> list[Sentences]:
    """One block of sentences from each of several grammars of one size and model, in one call."""
    index, trees = block
    shape_keys, label_keys, spare_keys = zip(*(_keys(key, index) for key in keys), strict=True)
    shapes = [grow(key, trees, xi) for key in shape_keys]
    forests = laid_out(shapes, NARROW if trees < FEW_TREES else WIDE)
    jobs = [
        Job(key, sampler.rules, sampler.emissions, forest)
        for key, sampler, forest in zip(label_keys, samplers, forests, strict=True)
    ]
    results = derive(LABELLERS[samplers[0].model], jobs)
    samples = []
    for sampler, job, derived, key in zip(samplers, jobs, results, spare_keys, strict=True):
        kept = sampler.finish(job, derived)
        more = sample_block([key], [sampler], (0, kept.redrawn), xi) if kept.redrawn else []
        samples.append(joined([kept, *more]))
    return samples


def check_method(
    model: Any, proposals: Any, hidden: int, sentences: int, xi: float, at_once: int
) -> tuple[str, int]:
    """The model and the length of its chain, if `at_once` blocks of it fit in memory."""
    if LABELLERS[one_of("model", model, defaults.MODELS)] is label_by_weight:
        slots = slots_for(min(sentences, MOST_TREES) * math.sqrt(xi))
        needed = at_once * 8 * (2 * slots * hidden + 3 * WIDE * hidden**2)
        require_memory(needed, f"Model {model} with hidden={hidden}", remedy="Use fewer symbols.")
    return model, whole_number("proposals", proposals, 1, defaults.MOST_PROPOSALS)


def sample(
    key: Any,
    grammar: Grammar,
    sentences: int = defaults.SENTENCES,
    model: str = defaults.PROBABILISTIC,
    *,
    xi: float = defaults.XI,
    proposals: int = defaults.PROPOSALS,
    progress: bool = False,
) -> Sentences:
    """Draws sentences and their derivations, on every core or device.

    Args:
        key: A `jax.random` key, which fixes the result.
        grammar: The weights.
        sentences: How many to draw.
        model: "P" normalises the weights and draws from the root down. "W" weighs a tree's
            labellings by the product of their rules, exactly. "W-normalised-emissions" does so
            with each row of O normalised. "W-metropolis" is the paper's chain for W.
        xi: ξ, the length beyond which sentences are exponentially rare.
        proposals: The length of each sentence's chain, under "W-metropolis".
        progress: Show a progress bar on standard error.
    """
    key, xi = checked_key(key), checked_xi(xi)
    if not isinstance(grammar, Grammar):
        raise InputError(f"grammar={grammar!r:.40} is no Grammar. Draw one with random_grammar.")
    tasks = blocks(checked_sentences(sentences, xi), xi)
    devices = streams.stream_devices(len(tasks))
    method = check_method(model, proposals, grammar.hidden, sentences, xi, len(devices))
    sampler, parts = Sampler(grammar, *method), {}

    def work(_: Any, tasks: Iterator[tuple[int, int]]) -> None:
        for block in tasks:
            (parts[block],) = sample_block([key], [sampler], block, xi)

    streams.deal(tasks, work, devices, "Sampling" if progress else None)
    return joined([parts[block] for block in tasks])
