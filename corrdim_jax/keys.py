"""The check of a random key, which processes and grammars share."""

from typing import Any

import jax
import numpy as np

from corrdim_jax.errors import InputError


def checked_key(key: Any, traceable: bool = False) -> jax.Array:
    """One typed key, from a typed or a raw one."""
    if isinstance(key, jax.core.Tracer) and not traceable:
        raise InputError("This call works on the host. Make it outside jit and vmap, key by key.")
    dtype, shape = getattr(key, "dtype", np.dtype(object)), getattr(key, "shape", None)
    if dtype == np.uint32 and shape == (2,):
        return jax.random.wrap_key_data(key)
    is_typed = jax.dtypes.issubdtype(dtype, jax.dtypes.prng_key)
    if not is_typed or shape:
        found = f"has shape {shape}" if shape else f"is of type {type(key).__name__}"
        raise InputError(
            f"The first argument is one random key, and this one {found}. Give "
            f"jax.random.key(seed). For several, use {'jax.vmap' if traceable else 'a loop'}."
        )
    return key
