"""Passes up and down a forest, a window of branches at a time.

Each depth is covered by windows of one width. The last of them runs on into deeper branches, and
needs no mask: on the way down they are written again, and on the way up they are already right.
"""

import dataclasses
import itertools
from collections.abc import Callable, Sequence
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax
from jaxtyping import Array, Int, Shaped

from corrdim_jax.grammar.trees import Shapes, slots_for

MOST_TREES = 7000  # At the paper's ξ, this many nearly fill 2¹⁸ slots.
SLOTS_A_WINDOW = 8


@jax.tree_util.register_dataclass
@dataclasses.dataclass(frozen=True)
class Forest:
    """`Shapes` in arrays of a fixed size, with the first branch of each of its `windows`."""

    trees: Any
    nodes: Any
    parents: Any
    starts: Any
    windows: Any
    width: int = dataclasses.field(metadata={"static": True})

    @property
    def slots(self) -> int:
        return 2 * self.parents.shape[-1]

    def heads(self, start: Array) -> Int[Array, " width"]:
        """The nodes that branch in a window."""
        return lax.dynamic_slice_in_dim(self.parents, start, self.width)

    def children(
        self, values: Shaped[Array, " slots *rest"], start: Array
    ) -> Shaped[Array, "width 2 *rest"]:
        """The values at the left and right child of each branch in a window."""
        both = lax.dynamic_slice_in_dim(values, self.trees + 2 * start, 2 * self.width)
        return both.reshape(self.width, 2, *values.shape[1:])


def laid_out(forests: Sequence[Shapes], width: int) -> list[Forest]:
    """The forests in arrays of one size, with one number of windows, so that they can stack."""
    starts = [
        [k for low, high in itertools.pairwise(shapes.levels) for k in range(low, high, width)]
        for shapes in forests
    ]
    windows = max(map(len, starts))
    nodes = max(shapes.nodes for shapes in forests)
    slots = slots_for(max(nodes + 2 * width, SLOTS_A_WINDOW * windows))

    def padded(values: Any, size: int, filler: int) -> np.ndarray:
        array = np.full(size, filler, np.int32)
        array[: len(values)] = values
        return array

    return [
        Forest(
            np.int32(shapes.trees),
            np.int32(shapes.nodes),
            padded(shapes.parents, slots // 2, slots - 1),  # The last slot holds no node.
            padded(own, slots // SLOTS_A_WINDOW, len(shapes.parents)),
            np.int32(windows),
            width,
        )
        for shapes, own in zip(forests, starts, strict=True)
    ]


def at(values: Array, index: Any) -> Array:
    """`values[index]`, for an index that is known to lie inside."""
    return values.at[index].get(mode="promise_in_bounds", wrap_negative_indices=False)


def put(values: Array, index: Array, new: Array) -> Array:
    """`values` with `new` at an index that is known to lie inside."""
    return values.at[index].set(new, mode="promise_in_bounds", wrap_negative_indices=False)


def descend(
    forest: Forest,
    values: Int[Array, " slots"],
    split: Callable[[Array, Array], tuple[Array, Array]],
) -> Int[Array, " slots"]:
    """Fills in `values` below the roots: `split(start, parents' values)` gives the children's."""

    def step(window: Array, values: Array) -> Array:
        start = forest.starts[window]
        both = jnp.stack(split(start, at(values, forest.heads(start))), axis=1)
        return lax.dynamic_update_slice_in_dim(values, both.ravel(), forest.trees + 2 * start, 0)

    return lax.fori_loop(np.int32(0), forest.windows, step, values)


def ascend(forest: Forest, state: Any, join: Callable[[Array, Any], Any]) -> Any:
    """Folds `join(start, state)` over the windows, from the deepest up."""

    def step(window: Array, state: Any) -> Any:
        return join(forest.starts[forest.windows - 1 - window], state)

    return lax.fori_loop(np.int32(0), forest.windows, step, state)


def subtree_sizes(forest: Forest) -> Int[Array, " slots"]:
    """The number of nodes under each node, itself included."""

    def join(start: Array, sizes: Array) -> Array:
        below = forest.children(sizes, start)
        return put(sizes, forest.heads(start), below[:, 0] + below[:, 1] + 1)

    return ascend(forest, jnp.ones(forest.slots, np.int32), join)


def preorder_places(forest: Forest, sizes: Int[Array, " slots"]) -> Int[Array, " slots"]:
    """Each node's place when the trees are written one after another, in preorder."""

    def split(start: Array, place: Array) -> tuple[Array, Array]:
        return place + 1, place + 1 + forest.children(sizes, start)[:, 0]

    roots = jnp.cumsum(sizes[:MOST_TREES], dtype=np.int32) - sizes[:MOST_TREES]
    places = descend(forest, jnp.pad(roots, (0, forest.slots - MOST_TREES)), split)
    slots = jnp.arange(forest.slots, dtype=np.int32)
    return jnp.where(slots < forest.nodes, places, slots)
