"""Growing networks (Supplement G.3). Row t is the chance of each node to get the next link.

A network starts from one node of degree 1, and each step adds a node with one link. Nodes are
numbered from 0, oldest first, and go into buckets by that number as the network grows.
"""

import functools
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Float, Int, PRNGKeyArray

from corrdim_jax import limits
from corrdim_jax.errors import whole_number
from corrdim_jax.processes.checks import checked_steps, columns_for, number_between


def barabasi_albert(
    key: PRNGKeyArray, steps: int, buckets: int | None = None
) -> Float[Array, "steps columns"]:
    """Preferential attachment: a node's chance is in proportion to its degree.

    Rows have `steps` columns, or `buckets` if that is fewer.
    """
    return _preferential(key, *_checked_shape(key, steps, buckets))


def fapa(
    key: PRNGKeyArray, steps: int, fraction: float, buckets: int | None = None
) -> Float[Array, "steps columns"]:
    """Fractional anti-preferential attachment, with `fraction` as the paper's κ.

    Of t nodes, only the ⌈κt⌉ of lowest degree can be linked to, oldest first among equals, each in
    proportion to its degree. Rows have `steps` columns, or `buckets` if that is fewer.
    """
    steps, columns = _checked_shape(key, steps, buckets)
    shares = number_between("fraction", fraction, 1e-9, 1) * np.arange(1, steps + 1)
    allowed = np.ceil(shares * (1 - 1e-12)).astype(np.int32)  # 0.07 × 100 is 7.000000000000001.
    return _anti_preferential(key, allowed, int(allowed[-1]), columns)


def _checked_shape(key: PRNGKeyArray, steps: Any, buckets: Any) -> tuple[int, int]:
    columns = columns_for(whole_number("steps", steps, 1, limits.MOST_POINTS), buckets)
    return checked_steps(key, steps, columns), columns


@functools.partial(jax.jit, static_argnums=(1, 2))
def _preferential(key: PRNGKeyArray, steps: int, columns: int) -> Float[Array, "steps columns"]:
    # A node appears among the ends of links as often as its degree, so a uniform end is a draw.
    # End 2t is node t, and end 2t − 1 is the node that it was linked to.
    nodes = jnp.arange(1, steps + 1)
    picks = jax.random.randint(key, (steps,), 0, 2 * nodes - 1)
    # An odd end repeats an earlier pick. Each round doubles the length of the chains resolved.
    picks = jax.lax.while_loop(
        lambda picks: (picks % 2).any(),
        lambda picks: jnp.where(picks % 2, picks[picks // 2], picks),
        picks,
    )
    column = jnp.arange(columns)

    def grow(degrees: Array, link: tuple[Array, Array]) -> tuple[Array, Array]:
        node, target = link
        grown = degrees + (column == node % columns) + (column == target % columns)
        return grown, degrees / (2 * node - 1)

    return jax.lax.scan(grow, (column == 0).astype(int), (nodes, picks // 2))[1]


@functools.partial(jax.jit, static_argnums=(2, 3))
def _anti_preferential(
    key: PRNGKeyArray, allowed: Int[Array, " steps"], length: int, columns: int
) -> Float[Array, "steps columns"]:
    """Keeps a queue of only the `length` lowest nodes, sorted by degree and then by age.

    That is enough. Leaves never outnumber the allowed nodes, so all are in the queue. Any other
    node never moves forward, since each step puts a new leaf before it and lifts at most one.
    """
    steps, rank = len(allowed), jnp.arange(length)

    def grow(queue: Int[Array, "2 length"], step: tuple[Array, ...]) -> tuple[Array, Array]:
        (degrees, nodes), (new_node, count, draw) = queue, step
        weights = jnp.where(rank < count, degrees, 0)
        ends = jnp.cumsum(weights)
        row = jnp.zeros(columns).at[nodes % columns].add(weights / ends[-1])

        chosen = (ends <= (draw % ends[-1].astype(draw.dtype)).astype(int)).sum()
        degree, node = degrees[chosen] + 1, nodes[chosen]
        place = ((degrees < degree) | ((degrees == degree) & (nodes < node))).sum() - 1
        queue = jnp.where((chosen <= rank) & (rank < place), jnp.roll(queue, -1, axis=1), queue)
        queue = jnp.where(rank == place, jnp.stack([degree, node])[:, None], queue)

        leaves = (queue[0] == 1).sum()
        queue = jnp.where(rank > leaves, jnp.roll(queue, 1, axis=1), queue)
        return jnp.where(rank == leaves, jnp.stack([1, new_node])[:, None], queue), row

    # Empty places have a degree that no node reaches.
    start = jnp.stack([jnp.where(rank == 0, 1, steps + 2), jnp.zeros_like(rank)]).astype(int)
    draws = jax.random.bits(key, (steps,), jnp.uint32)
    return jax.lax.scan(grow, start, (jnp.arange(1, steps + 1), allowed, draws))[1]
