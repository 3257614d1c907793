"""The contenders in counting.

A kernel takes `(points, metric, radii)`, and returns the number of pairs below each radius. Each
imports what it needs itself, so that no process carries another's libraries.
"""

import functools
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np

CORRDIM_RADII = 1024
TORCH_TILE = 1024
TORCH_BINS = 4096


class Kernel(NamedTuple):
    """`tolerance` is the share of a radius by which its answer may differ from ours."""

    count: Callable[[np.ndarray, str, np.ndarray], Any]
    metrics: tuple[str, ...] = ("fisher-rao", "euclidean")
    needs: tuple[str, ...] = ()
    tolerance: float = 0.002


def ours(points: np.ndarray, metric: str, radii: np.ndarray, backend: str | None = None) -> Any:
    import corrdim_jax as cd

    return cd.correlation_integral(points, metric, radii, backend=backend, progress=False).counts


@functools.cache
def _product_kernel() -> Any:
    import jax

    from corrdim_jax.products import product

    return jax.jit(functools.partial(product, "lc,rc->lr"))


def bare_product(points: np.ndarray, metric: str, radii: np.ndarray) -> None:
    """The float32 products of our tiles, on our streams, and nothing else. It has no answer."""
    import jax

    from corrdim_jax import streams
    from corrdim_jax.pairs.strategy import tile_side

    side = tile_side(points.shape[1], streams.platform())
    rows = np.arange(len(points) + -len(points) % side).reshape(-1, side)
    tiles = [(i, j) for j in range(len(rows)) for i in range(j + 1)]
    devices = streams.stream_devices(len(tiles))
    blocks = {
        device: [jax.device_put(points.take(block, 0, mode="clip"), device) for block in rows]
        for device in set(devices)
    }

    def work(device: Any, tiles: Iterator[tuple[int, int]]) -> None:
        for i, j in tiles:
            _product_kernel()(blocks[device][i], blocks[device][j]).block_until_ready()

    streams.deal(tiles, work, devices)


def _torch_roots(points: np.ndarray) -> Any:
    import torch

    return torch.from_numpy(points).to("cuda" if torch.cuda.is_available() else "cpu").sqrt()


def corrdim(points: np.ndarray, metric: str, radii: np.ndarray) -> Any:
    """The paper's authors' library at its fastest: Triton on a GPU, or PyTorch's `fast` path."""
    roots = _torch_roots(points)
    filler = np.geomspace(radii[0], radii[-1], CORRDIM_RADII - len(radii))
    every = np.sort(np.concatenate([radii, filler]))
    chords = roots.new_tensor(2 * np.sin(every / 4))
    if roots.is_cuda:
        from corrdim.corrint.triton import correlation_counts

        ordered = correlation_counts(roots, chords)
    else:
        from corrdim.corrint.pytorch import correlation_counts

        ordered = correlation_counts(roots, chords, fast=True)
    return ordered.cpu().numpy()[np.searchsorted(every, radii)] // 2


def torch_by_hand(points: np.ndarray, metric: str, radii: np.ndarray) -> Any:
    """A tiled `mm`, and a `histc` of the overlaps."""
    import torch

    blocks = _torch_roots(points).split(TORCH_TILE)
    histogram = blocks[0].new_zeros(TORCH_BINS, dtype=torch.float64)
    top = 1.0001  # The overlap of equal rows can round to more than 1.
    for j, right in enumerate(blocks):
        for i, left in enumerate(blocks[: j + 1]):
            overlaps = torch.mm(left, right.T)
            if i == j:
                overlaps.triu_(1)  # Zeros lie beyond every radius.
            histogram += torch.histc(overlaps, TORCH_BINS, 0, top)
    above = histogram.cpu().numpy()[::-1].cumsum()[::-1]
    return np.interp(np.cos(radii / 2), np.arange(TORCH_BINS) * top / TORCH_BINS, above)


def scipy_tree(points: np.ndarray, metric: str, radii: np.ndarray) -> Any:
    """`cKDTree.count_neighbors`, which is fastest when it does not accumulate."""
    from scipy.spatial import cKDTree

    tree = cKDTree(points)
    return (tree.count_neighbors(tree, radii, cumulative=False).cumsum() - len(points)) // 2


KERNELS = {
    "ours": Kernel(ours),
    "product": Kernel(bare_product, ("fisher-rao",)),
    "corrdim": Kernel(corrdim, ("fisher-rao",), needs=("torch", "corrdim")),
    "torch": Kernel(torch_by_hand, ("fisher-rao",), needs=("torch",), tolerance=0.005),
    "scipy": Kernel(scipy_tree, ("euclidean",)),
    **{
        f"ours-{name}": Kernel(functools.partial(ours, backend=name))
        for name in ("xla", "private", "one-hot")
    },
}
