"""Gamma variates for a whole array at once. `jax.random.loggamma` loops over each, more slowly."""

import jax
import jax.numpy as jnp
from jaxtyping import Array, Float, PRNGKeyArray


def log_gamma(key: PRNGKeyArray, alpha: Float[Array, " v"]) -> Float[Array, " v"]:
    """Gamma(α) variates by Marsaglia and Tsang's method, in logs so that none underflows."""
    # Gamma(α) is Gamma(α + 1) × U^(1/α), and at α + 1 over 95% of all tries are accepted.
    mode = alpha + 2 / 3

    def try_again(state: tuple[Array, Array]) -> tuple[Array, Array]:
        key, for_normal, for_test = jax.random.split(state[0], 3)
        normal = jax.random.normal(for_normal, alpha.shape)
        log_cube = 3 * jnp.log1p(normal / (3 * jnp.sqrt(mode)))  # NaN, and refused, below −1.
        log_chance = normal**2 / 2 + mode * (log_cube - jnp.expm1(log_cube))
        accepted = -jax.random.exponential(for_test, alpha.shape) < log_chance
        return key, jnp.where(accepted, log_cube, state[1])

    key, for_power = jax.random.split(key)
    start = key, jnp.full_like(alpha, jnp.nan)
    log_cube = jax.lax.while_loop(lambda state: jnp.isnan(state[1]).any(), try_again, start)[1]
    return jnp.log(mode) + log_cube - jax.random.exponential(for_power, alpha.shape) / alpha
