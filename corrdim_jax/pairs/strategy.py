"""What is decided from the points before counting: scale, equal rows, tile and precision.

None of these choices can move a count beyond the accuracy contract. They only change the speed.
"""

from typing import Any

import jax.numpy as jnp
import numpy as np

from corrdim_jax.geometry import gaps
from corrdim_jax.pairs.tile import WORD, trust_floor
from corrdim_jax.products import product

MOST_COLUMNS_BY_DIFFERENCES = 16
# With fewer columns, too few rounding errors average out.
LEAST_COLUMNS_IN_16_BITS = 512
SAMPLE = 256
# The time of a product, relative to float32.
PRODUCT_COST = {jnp.bfloat16: 0.5, jnp.float32: 1.0, jnp.float64: 2.0}


def unit_frame(low: Any, high: Any) -> tuple[Any, Any]:
    """An origin and an exponent such that `(points − origin) / 2**exponent` spans less than 2.

    `low` and `high` bound each column. The map is exact, so close points keep their distance.
    """
    xp = low.__array_namespace__()
    half_sides = high / 2 - low / 2
    longest = xp.frexp(half_sides.max())[1]
    # The margin keeps a rounded chord on the grid.
    rest = xp.frexp(1.01 * xp.linalg.norm(xp.ldexp(half_sides, -longest)))[1]
    # Only a constant column can be so far from 0 that scaling it overflows.
    return xp.where(low == high, low, 0), longest + rest


def equality_labels(points: np.ndarray) -> np.ndarray:
    """Labels that only equal rows share. Their pairs then need no second look."""
    weights = np.random.default_rng(0).normal(size=points.shape[1:]).astype(points.dtype)
    with np.errstate(all="ignore"):
        keys = np.einsum("rc,c->r", points, weights)  # Unlike BLAS, it sums every row alike.
    order = np.argsort(keys, kind="stable")
    is_new = np.ones(len(points), bool)
    repeats = np.flatnonzero(keys[order[1:]] == keys[order[:-1]]) + 1
    for part in np.array_split(repeats, 1 + len(repeats) * points.shape[1] // 2**20):
        is_new[part] = (points[order[part]] != points[order[part - 1]]).any(axis=1)
    labels = np.empty(len(points), np.int32)
    labels[order] = np.cumsum(is_new)
    return labels


def sample_of(count: int) -> np.ndarray:
    return np.random.default_rng(0).integers(count, size=SAMPLE)


def cheapest_product(
    sample: np.ndarray, labels: np.ndarray, centre: np.ndarray, metric: str, platform: str
) -> Any:
    """The dtype whose product, with the close pairs that it leaves over, takes least time."""
    columns = sample.shape[1]
    centred = gaps(sample, centre, metric).astype(np.float32)
    # In JAX, because the threads of NumPy's BLAS would go on spinning on the cores.
    gram = np.asarray(product("ic,jc->ij", centred, centred))
    norms = np.diag(gram)[:, None] + np.diag(gram)
    distinct = labels[:, None] != labels
    cost_of_a_close_pair = 60 + 20_000 / columns

    def cost(dtype: Any) -> float:
        if dtype == jnp.float64:  # Its floor lies far below what the sample resolves.
            return np.inf if platform == "tpu" else PRODUCT_COST[dtype]
        if dtype == jnp.bfloat16 and columns < LEAST_COLUMNS_IN_16_BITS:
            return np.inf
        close = distinct & (norms - 2 * gram <= trust_floor(dtype, columns) * norms)
        return PRODUCT_COST[dtype] + cost_of_a_close_pair * float(close.mean())

    return jnp.dtype(min(PRODUCT_COST, key=cost))


def tile_side(columns: int, platform: str) -> int:
    """Rows in a block. It ignores the number of points, so no length compiles again."""
    side, most_values = (1024, 2**25) if platform == "cpu" else (4096, 2**27)
    while side > WORD and side * columns > most_values:
        side //= 2
    return side
