"""Ways to add a tile's slots to a histogram. All are plain XLA, and give the same counts."""

import functools
from collections.abc import Callable
from typing import NamedTuple

import jax
import jax.numpy as jnp
from jax import lax
from jaxtyping import Array, Int, UInt32

from corrdim_jax.errors import one_of
from corrdim_jax.products import product

Counts = UInt32[Array, "copies slots"]
NOWHERE = 2**31 - 1  # The slot of a pair that does not count.
SIDE_BITS = 7
PAGE_BITS = 2 * SIDE_BITS


def _scatter(counts: Counts, slots: Int[Array, " pairs"]) -> Counts:
    """Sends neighbouring pairs to different copies, so that they do not queue on one counter."""
    copies, size = counts.shape
    if copies > 1:
        copy = jnp.arange(len(slots), dtype=jnp.int32) % copies
        slots = jnp.where(slots == NOWHERE, NOWHERE, slots + copy * size)
    added = counts.ravel().at[slots].add(1, mode="drop", wrap_negative_indices=False)
    return added.reshape(counts.shape)


def _one_hot(counts: Counts, slots: Int[Array, " pairs"]) -> Counts:
    """Counts each page of 128 × 128 slots that is in use, as a product of one-hot rows."""
    side = jnp.arange(1 << SIDE_BITS, dtype=jnp.int32)
    pages = slots >> PAGE_BITS

    def add_page(state: tuple[Counts, Array]) -> tuple[Counts, Array]:
        counts, page = state
        high = (slots >> SIDE_BITS)[:, None] == (page << SIDE_BITS) + side
        low = (slots % len(side))[:, None] == side
        # Sums of ones are exact in float32 up to 2²⁴, which no strip reaches.
        found = product("ph,pl->hl", high, low.astype(jnp.bfloat16)).astype(jnp.uint32)
        corner = (jnp.int32(0), page << PAGE_BITS)
        added = lax.dynamic_slice(counts, corner, (1, found.size)) + found.reshape(1, -1)
        following = jnp.where(pages > page, pages, NOWHERE).min()
        return lax.dynamic_update_slice(counts, added, corner), following

    def in_use(state: tuple[Counts, Array]) -> Array:
        return state[1] < NOWHERE >> PAGE_BITS

    return lax.while_loop(in_use, add_page, (counts, pages.min()))[0]


class Backend(NamedTuple):
    """A histogram held in `copies`, to which `add_strip` adds a tile in `strips` parts."""

    add_strip: Callable[[Counts, Array], Counts]
    copies: int
    strips: int

    def zeros(self, slots: int) -> Counts:
        return jnp.zeros((self.copies, slots + -slots % (1 << PAGE_BITS)), jnp.uint32)

    @functools.partial(jax.jit, static_argnums=0, donate_argnums=1)
    def add(self, counts: Counts, slots: Int[Array, "l r"]) -> Counts:
        """Adds one for each slot, in place."""
        strips = slots.reshape(self.strips, -1)
        return lax.scan(lambda counts, x: (self.add_strip(counts, x), None), counts, strips)[0]


BACKENDS = {
    "xla": Backend(_scatter, copies=1, strips=32),  # A strip's scratch stays in a CPU's cache.
    "private": Backend(_scatter, copies=8, strips=1),
    "one-hot": Backend(_one_hot, copies=1, strips=32),
}


def choose_backend(name: str | None, platform: str) -> Backend:
    """The back end of this name or, for None, the one that suits the platform."""
    if name is None:
        name = {"gpu": "private", "tpu": "one-hot"}.get(platform, "xla")
    return BACKENDS[one_of("backend", name, BACKENDS)]
