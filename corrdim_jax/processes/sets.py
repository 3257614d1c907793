"""Independent points from sets of known dimension, for the Euclidean metric."""

import functools
import math

import jax
import jax.numpy as jnp
from jaxtyping import Array, Float, PRNGKeyArray

from corrdim_jax import limits
from corrdim_jax.errors import whole_number
from corrdim_jax.processes.checks import checked_steps

COARSE_DIGITS = 12


def uniform_cube(key: PRNGKeyArray, steps: int, dimension: int) -> Float[Array, "steps dimension"]:
    """Uniform points in the unit cube."""
    dimension = whole_number("dimension", dimension, 1, limits.MOST_COLUMNS)
    return jax.random.uniform(key, (checked_steps(key, steps, dimension), dimension))


def cantor_set(key: PRNGKeyArray, steps: int) -> Float[Array, "steps 2"]:
    """Points of the middle-thirds Cantor set. Its dimension is log 2 / log 3.

    A point is the sum of two columns: its first 12 ternary digits, and the rest. Measure both, as
    they are. A fit reaches down to distances of 10⁻⁹, which one float32 column would round away.
    """
    steps = checked_steps(key, steps, 2)
    for_coarse, for_fine = jax.random.split(key)
    ends = ((0.0,), (1.0,))
    coarse = _self_similar(for_coarse, steps, ends, 3, COARSE_DIGITS)
    return jnp.hstack([coarse, _self_similar(for_fine, steps, ends, 3) / 3**COARSE_DIGITS])


def sierpinski_triangle(key: PRNGKeyArray, steps: int) -> Float[Array, "steps 2"]:
    """Points of the Sierpiński triangle of side 1. Its dimension is log 3 / log 2."""
    corners = ((0.0, 0.0), (1.0, 0.0), (0.5, math.sqrt(3) / 2))
    return _self_similar(key, checked_steps(key, steps, 2), corners, 2)


@functools.partial(jax.jit, static_argnums=(1, 2, 3, 4))
def _self_similar(
    key: PRNGKeyArray,
    steps: int,
    corners: tuple[tuple[float, ...], ...],
    shrinkage: int,
    depth: int | None = None,
) -> Float[Array, "steps columns"]:
    """Shrinks points towards random corners: `depth` times, or until rounding hides the start."""
    table = jnp.array(corners)
    depth = depth or math.ceil(-math.log(jnp.finfo(table.dtype).eps, shrinkage)) + 3

    def shrink(level: Array, points: Array) -> Array:
        corner = table[jax.random.randint(jax.random.fold_in(key, level), (steps,), 0, len(table))]
        return corner + (points - corner) / shrinkage

    return jax.lax.fori_loop(0, depth, shrink, jnp.zeros((steps, table.shape[1])))
