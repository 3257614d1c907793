"""The kernel that labels a forest, emits its words, and writes it out in preorder."""

import functools
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Int

from corrdim_jax.grammar.compiling import compiled
from corrdim_jax.grammar.passes import MOST_TREES, Forest, preorder_places, put, subtree_sizes
from corrdim_jax.grammar.tables import Table, look_up
from corrdim_jax.grammar_defaults import MOST_HIDDEN

# (key, rules, forest, which nodes branch) -> (labels, what the method has to report)
Labeller = Callable[[Array, Any, Forest, Array], tuple[Array, Any]]


class Job(NamedTuple):
    """One forest, and the grammar that labels it."""

    key: Array
    rules: Any
    emissions: Table
    forest: Forest


class Derived(NamedTuple):
    """Each node's label and word (-1 at a branch) in preorder, and each tree's leaves."""

    labels: Int[Any, " slots"]
    words: Int[Any, " slots"]
    lengths: Int[Any, " trees"]
    report: Any


def _derive(labeller: Labeller, job: Job) -> Derived:
    label_key, word_key = jax.random.split(job.key)
    sizes = subtree_sizes(job.forest)
    labels, report = labeller(label_key, job.rules, job.forest, sizes > 1)
    words = look_up(job.emissions, labels, jax.random.bits(word_key, labels.shape, np.uint32))
    # A label and a word share an integer, so that one scatter moves both.
    packed = jnp.where(sizes > 1, -1, words) * MOST_HIDDEN + labels
    packed = put(jnp.zeros_like(packed), preorder_places(job.forest, sizes), packed)
    labels, words = (packed % MOST_HIDDEN).astype(np.int16), packed // MOST_HIDDEN
    return Derived(labels, words, (sizes[:MOST_TREES] + 1) // 2, report)


def _derive_together(labeller: Labeller, jobs: Sequence[Job]) -> Derived:
    # Numbers that the jobs share bound the loops. Were they mapped, each turn would copy the state.
    def is_shared(path: Any) -> bool:
        return getattr(path[-1], "name", None) in ("windows", "proposals")

    stacked = jax.tree.map_with_path(
        lambda path, *parts: parts[0] if is_shared(path) else jnp.stack(parts), *jobs
    )
    axes = jax.tree.map_with_path(lambda path, _: None if is_shared(path) else 0, jobs[0])
    return jax.vmap(functools.partial(_derive, labeller), (axes,))(stacked)


def derive(labeller: Labeller, jobs: Sequence[Job]) -> list[Derived]:
    """Runs jobs of one shape in one call, and brings their results to the host."""
    if len(jobs) == 1:
        return [jax.tree.map(np.asarray, compiled(_derive, labeller)(jobs[0]))]
    together = jax.tree.map(np.asarray, compiled(_derive_together, labeller)(jobs))
    return [jax.tree.map(lambda x, i=i: x[i], together) for i in range(len(jobs))]
