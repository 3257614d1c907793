"""Matrix products of a stated precision.

Left to the default, a float32 product is TF32 on a recent GPU and bfloat16 on a TPU.
"""

from typing import Any

import jax.numpy as jnp
from jax import Array, lax


def precision_for(dtype: Any) -> lax.Precision:
    """The precision that keeps every bit of operands of this dtype."""
    return lax.Precision.HIGHEST if jnp.dtype(dtype).itemsize > 2 else lax.Precision.DEFAULT


def sum_dtype(dtype: Any) -> Any:
    """The dtype in which products of this dtype are summed."""
    return jnp.promote_types(dtype, jnp.float32)


def product(subscripts: str, left: Any, right: Any) -> Array:
    """An einsum of operands in the dtype of `right`, summed in float32 or wider."""
    return jnp.einsum(
        subscripts,
        left.astype(right.dtype),
        right,
        precision=precision_for(right.dtype),
        preferred_element_type=sum_dtype(right.dtype),
    )
