"""The loss, and one step of the optimiser."""

import functools
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
import optax
from jaxtyping import Array, Float, Int

WARM_UP_SHARE = 0.05
WEIGHT_DECAY = 0.1
MOST_HELD_OUT_TOKENS = 1 << 17  # Enough to know the loss to about 0.2%.

# The rate is applied apart, so that the state does not depend on the number of steps.
OPTIMISER = optax.chain(
    optax.clip_by_global_norm(1.0),
    optax.scale_by_adam(b2=0.99),
    optax.add_decayed_weights(WEIGHT_DECAY, lambda net: jax.tree.map(lambda x: x.ndim > 1, net)),
)


def rates(learning_rate: float, steps: int) -> np.ndarray:
    """A linear warm-up, and then a cosine down to nothing."""
    warm_up = max(1, round(WARM_UP_SHARE * steps))
    schedule = optax.warmup_cosine_decay_schedule(0, learning_rate, warm_up, steps + 2)
    return np.asarray(schedule(np.arange(1, steps + 1)))


@jax.jit
def surprisals(network: Any, windows: Int[Array, "batch width"]) -> Float[Array, "batch rest"]:
    """The bits that each token after the first of its window costs."""
    logits = network(windows[:, :-1])
    return optax.softmax_cross_entropy_with_integer_labels(logits, windows[:, 1:]) / jnp.log(2.0)


@functools.partial(jax.jit, donate_argnums=0)
def step(
    state: tuple[Any, Any], windows: Int[Array, "batch width"], rate: Any
) -> tuple[Any, Array]:
    network, moments = state
    loss, gradients = jax.value_and_grad(lambda net: surprisals(net, windows).mean())(network)
    updates, moments = OPTIMISER.update(gradients, moments, network)
    return (optax.apply_updates(network, optax.tree.scale(-rate, updates)), moments), loss


def mean_loss(network: Any, ids: np.ndarray, context: int, batch: int) -> float:
    """The mean surprisal of the head of `ids` from its second on, in windows end to end."""
    ids = ids[: MOST_HELD_OUT_TOKENS + 1].astype(np.int32)
    losses = []
    for start in range(0, len(ids) - 1, batch * context):
        places = start + context * np.arange(batch)[:, None] + np.arange(context + 1)
        losses.append(np.ravel(surprisals(network, ids.take(places, mode="clip"))))
    return float(np.concatenate(losses)[: len(ids) - 1].mean(dtype=np.float64))
