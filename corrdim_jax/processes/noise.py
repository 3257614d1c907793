"""Independent random distributions: uniform white noise and Dirichlet noise (Supplements D, G)."""

import functools
import math
from collections.abc import Callable
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Float, Int, PRNGKeyArray, UInt32

from corrdim_jax import limits
from corrdim_jax.errors import InputError, whole_number
from corrdim_jax.geometry import to_buckets
from corrdim_jax.processes.checks import checked_steps, columns_for
from corrdim_jax.processes.gamma import log_gamma

VALUES_AT_ONCE = 1 << 16
ALPHA_RANGE = (1e-30, 1e30)


class Rows(NamedTuple):
    """Distributions summed into buckets, and what only the whole rows could tell.

    Attributes:
        probs: The rows, summed into buckets.
        entropy: Each row's entropy over the whole vocabulary, in bits.
        top_token: The likeliest word of each row.
        top_probability: Its probability.
    """

    probs: Float[Array, "steps columns"]
    entropy: Float[Array, " steps"]
    top_token: Int[Array, " steps"]
    top_probability: Float[Array, " steps"]


def white_noise(
    key: PRNGKeyArray, steps: int, vocabulary: int, buckets: int | None = None
) -> Float[Array, "steps columns"]:
    """Distributions that are uniform under the Fisher-Rao metric: √p is uniform on the sphere."""
    vocabulary = whole_number("vocabulary", vocabulary, 2, limits.MOST_COLUMNS)
    if columns_for(vocabulary, buckets) < vocabulary:
        return dirichlet_noise(key, steps, np.full(vocabulary, 0.5), buckets)
    return _squared_directions(key, checked_steps(key, steps, vocabulary), vocabulary)


def dirichlet_noise(
    key: PRNGKeyArray, steps: int, alpha: Any, buckets: int | None = None
) -> Float[Array, "steps columns"]:
    """Draws from a Dirichlet distribution, summed into `buckets`.

    `alpha` has a positive number for each word: `np.full(K, 5 / K)` is symmetric. Sums of a
    Dirichlet's entries are Dirichlet too, so the buckets are drawn directly, at their own cost.
    """
    alpha = to_buckets(_checked_alpha(alpha), limits.checked_buckets(buckets))
    return dirichlet_rows(key, steps, alpha).probs


def dirichlet_rows(key: PRNGKeyArray, steps: int, alpha: Any, buckets: int | None = None) -> Rows:
    """As `dirichlet_noise`, with each whole row's entropy and top word, to select rows by.

    Whole rows are made a few at a time, and only their buckets are kept.
    """
    alpha = _checked_alpha(alpha)
    columns, total = columns_for(len(alpha), buckets), alpha.sum()
    steps = checked_steps(key, steps, columns)
    # Distances are between roots, so sticks are broken until less than epsilon² is left. The number
    # that this takes is Poisson, and 8 standard deviations are added to its mean.
    mean = -2 * total * math.log(jnp.finfo(jnp.result_type(float)).eps)
    sticks = math.ceil(mean + 8 * math.sqrt(mean) + 8)
    if sticks > len(alpha):  # A stick costs about as much as a gamma variate.
        return _from_gammas(key, alpha, steps, columns)
    # As float32, the edges between 50,000 words would be off by 1% of a word.
    edges = np.minimum(np.cumsum(alpha[:-1]) / total * 2**32, 2**32 - 1).astype(np.uint32)
    return _from_sticks(key, edges, total, steps, columns, sticks)


def _checked_alpha(alpha: Any) -> np.ndarray:
    try:
        array = np.asarray(alpha, np.float64)
    except (TypeError, ValueError) as error:
        raise InputError(
            "alpha cannot be read as numbers. Give a list or a NumPy array, also under jit."
        ) from error
    if array.ndim != 1 or not 2 <= len(array) <= limits.MOST_COLUMNS:
        raise InputError(
            f"alpha has shape {array.shape}. Give a number for each of 2 to "
            f"{limits.MOST_COLUMNS:,} words, such as np.full(1000, 0.005)."
        )
    least, most = ALPHA_RANGE
    if (bad := ~((least <= array) & (array <= most))).any():
        raise InputError(
            f"alpha[{bad.argmax()}]={array[bad.argmax()]:g} is out of range. Give numbers from "
            f"{least:g} to {most:g}."
        )
    return array


@functools.partial(jax.jit, static_argnums=(1, 2))
def _squared_directions(key: PRNGKeyArray, steps: int, vocabulary: int) -> Float[Array, "steps v"]:
    def draw(key: PRNGKeyArray) -> Array:
        squares = jax.random.normal(key, (vocabulary,)) ** 2
        return squares / squares.sum()

    return _for_each_step(draw, key, steps, vocabulary)


@functools.partial(jax.jit, static_argnums=(2, 3))
def _from_gammas(key: PRNGKeyArray, alpha: Float[Array, " v"], steps: int, columns: int) -> Rows:
    def draw(key: PRNGKeyArray) -> Rows:
        row = jax.nn.softmax(log_gamma(key, alpha))
        entropy = jax.scipy.special.entr(row).sum() / math.log(2)
        return Rows(to_buckets(row, columns), entropy, row.argmax(), row.max())

    return _for_each_step(draw, key, steps, len(alpha))


@functools.partial(jax.jit, static_argnums=(3, 4, 5))
def _from_sticks(
    key: PRNGKeyArray,
    edges: UInt32[Array, " v-1"],
    total: Float[Array, ""],
    steps: int,
    columns: int,
    sticks: int,
) -> Rows:
    """Sethuraman's construction: Beta(1, Σα) shares of what is left go to words drawn from α/Σα."""
    vocabulary = len(edges) + 1

    def draw(key: PRNGKeyArray) -> Rows:
        for_sizes, for_words = jax.random.split(key)
        drops = jax.random.exponential(for_sizes, (sticks,)) / total
        left = jnp.exp(-jnp.cumsum(jnp.append(0, drops[:-1])))
        sizes = left * -jnp.expm1(-drops)
        sizes /= sizes.sum()
        bits = jax.random.bits(for_words, (sticks,), jnp.uint32)
        words = jnp.searchsorted(edges, bits, side="right")
        of_word = jnp.zeros(vocabulary).at[words].add(sizes)[words]
        entropy = -jax.scipy.special.xlogy(sizes, of_word).sum() / math.log(2)
        probs = jnp.zeros(columns).at[words % columns].add(sizes)
        return Rows(probs, entropy, words[of_word.argmax()], of_word.max())

    return _for_each_step(draw, key, steps, vocabulary)


def _for_each_step(draw: Callable[[Array], Any], key: PRNGKeyArray, steps: int, width: int) -> Any:
    """Draws rows in equal batches that fit in the cache. A shorter last one would compile twice."""
    most = min(steps, max(1, VALUES_AT_ONCE // width))
    batch = next(size for size in range(most, 0, -1) if steps % size == 0)
    return jax.lax.map(draw, jax.random.split(key, steps), batch_size=batch)
