"""Orbits on strange attractors, for the Euclidean metric. They are correlated in time."""

import functools
import math
from collections.abc import Callable

import jax
import jax.numpy as jnp
from jaxtyping import Array, Float, PRNGKeyArray

from corrdim_jax.processes.checks import checked_steps, number_between

State = tuple[Array, ...]

# Steps thrown away, while an orbit reaches the attractor and parts from those of other keys.
TRANSIENT = 10_000


def henon_map(key: PRNGKeyArray, steps: int) -> Float[Array, "steps 2"]:
    """An orbit of (x, y) → (1 − 1.4 x² + y, 0.3 x). Its dimension is about 1.21."""
    return _orbit(key, checked_steps(key, steps, 2), _henon, 2)


def lorenz_flow(key: PRNGKeyArray, steps: int, every: float = 0.25) -> Float[Array, "steps 3"]:
    """The Lorenz system with σ = 10, ρ = 28 and β = 8/3. Its dimension is about 2.05.

    Points are `every` units of time apart. Measure them with a `theiler` window.
    """
    return _flow(key, steps, _lorenz, every, longest_step=0.01)


def rossler_flow(key: PRNGKeyArray, steps: int, every: float = 1.0) -> Float[Array, "steps 3"]:
    """The Rössler system with a = b = 0.2 and c = 5.7. Its dimension is a little under 2.

    Points are `every` units of time apart. Measure them with a `theiler` window.
    """
    return _flow(key, steps, _rossler, every, longest_step=0.05)


def _henon(x: Array, y: Array) -> State:
    return 1 - 1.4 * x * x + y, 0.3 * x


def _lorenz(x: Array, y: Array, z: Array) -> State:
    return 10 * (y - x), x * (28 - z) - y, x * y - 8 / 3 * z


def _rossler(x: Array, y: Array, z: Array) -> State:
    return -y - z, x + 0.2 * y, 0.2 + z * (x - 5.7)


def _flow(
    key: PRNGKeyArray, steps: int, field: Callable[..., State], every: float, longest_step: float
) -> Float[Array, "steps 3"]:
    every = number_between("every", every, 0.001, 100)
    substeps = math.ceil(every / longest_step)
    transient = math.ceil(TRANSIENT * longest_step / every)
    advance = _runge_kutta(field, every / substeps, substeps)
    return _orbit(key, checked_steps(key, steps, 3), advance, 3, transient)


@functools.lru_cache(maxsize=16)  # The same function again needs no second compilation.
def _runge_kutta(field: Callable[..., State], time: float, repeats: int) -> Callable[..., State]:
    """The map that makes `repeats` classical fourth-order steps of `time` each."""

    def step(_: Array, state: State) -> State:
        def moved(slope: State, share: float) -> State:
            return tuple(x + share * time * v for x, v in zip(state, slope, strict=True))

        slopes = [field(*state)]
        for share in (0.5, 0.5, 1):
            slopes.append(field(*moved(slopes[-1], share)))
        return moved(tuple(a + 2 * (b + c) + d for a, b, c, d in zip(*slopes, strict=True)), 1 / 6)

    return lambda *state: jax.lax.fori_loop(0, repeats, step, state)


@functools.partial(jax.jit, static_argnums=(1, 2, 3, 4))
def _orbit(
    key: PRNGKeyArray,
    steps: int,
    advance: Callable[..., State],
    columns: int,
    transient: int = TRANSIENT,
) -> Float[Array, "steps columns"]:
    draws = jax.random.uniform(key, (1 + transient + steps, columns), minval=-1)
    # Rounding closes a Hénon orbit into a cycle within some 10⁴ steps of float32. A random nudge
    # to the last bits keeps it open.
    nudges = 2 * jnp.finfo(draws.dtype).eps * draws[1:]

    def step(point: Array, nudge: Array) -> tuple[Array, Array]:
        point = jnp.stack(advance(*point))
        return point + point * nudge, point

    return jax.lax.scan(step, 0.1 * draws[0], nudges)[1][transient:]
