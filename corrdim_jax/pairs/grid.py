"""The fixed grid of bins. A pair's bin is the top bits of its squared chord, as a float32.

So no pair needs a logarithm or an arccos: only the edges are turned into distances.
"""

from typing import Any, NamedTuple

import jax.numpy as jnp
import numpy as np
from jax import lax
from jaxtyping import Array, Float, Int

MANTISSA_BITS = 23
FINE_BITS = 10
COARSE_BITS = 5
TOP_EXPONENT = 127 + 2  # Points are scaled so that squared chords are below 2².


class Grid(NamedTuple):
    """Bins of 0.1% in the squared chord over the top `octaves`, and of 3% below them.

    Bin 0 holds the pairs at distance 0.
    """

    octaves: int

    @classmethod
    def for_dtype(cls, dtype: Any) -> "Grid":
        """A grid that is fine down to the resolution of the dtype."""
        return cls(120 if np.dtype(dtype) == np.float64 else 50)

    @property
    def size(self) -> int:
        return (TOP_EXPONENT << FINE_BITS) - self._fine_offset

    @property
    def _fine_offset(self) -> int:
        floor = TOP_EXPONENT - self.octaves
        return (floor << FINE_BITS) - (floor << COARSE_BITS)

    def bins(self, squared_chords: Float[Array, "..."]) -> Int[Array, "..."]:
        bits = lax.bitcast_convert_type(squared_chords.astype(jnp.float32), jnp.int32)
        fine = (bits >> (MANTISSA_BITS - FINE_BITS)) - self._fine_offset
        return jnp.maximum(fine, bits >> (MANTISSA_BITS - COARSE_BITS))

    def upper_edges(self, bins: Any) -> np.ndarray:
        """The squared chord at the upper edge of each bin, which the bin leaves out."""
        following = np.asarray(bins, np.int64) + 1
        fine = (following + self._fine_offset) << (MANTISSA_BITS - FINE_BITS)
        bits = np.minimum(fine, following << (MANTISSA_BITS - COARSE_BITS))
        return bits.astype(np.int32).view(np.float32).astype(np.float64)
