"""Distances, buckets and selection.

Each function is pure and computes in the namespace of its input: JAX arrays can be traced, and
NumPy arrays keep float64 whether or not x64 is on.
"""

from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import ArrayLike, Float

from corrdim_jax.errors import InputError, whole_number
from corrdim_jax.settings import EUCLIDEAN, FISHER_RAO


def _namespace(*arrays: Any) -> Any:
    return jnp if any(isinstance(array, jax.Array) for array in arrays) else np


def embed(points: Float[ArrayLike, "... v"], metric: str) -> Any:
    """Coordinates in which the straight line between two points is their chord."""
    return _namespace(points).sqrt(points) if metric == FISHER_RAO else points


def centroid(points: Any, metric: str, where: Any = True) -> Any:
    """The point whose embedding is the mean of the embeddings of the rows."""
    mean = embed(points, metric).mean(axis=0, where=where)
    return mean * mean if metric == FISHER_RAO else mean


def gaps(p: Any, q: Any, metric: str) -> Any:
    """`embed(p) − embed(q)`, to full precision however close p and q are."""
    if metric != FISHER_RAO:
        return p - q
    xp = _namespace(p, q)
    roots = xp.sqrt(p) + xp.sqrt(q)
    # Subtracting two rounded roots would lose the digits that they share.
    return (p - q) / xp.maximum(roots, xp.finfo(roots.dtype).tiny)


def chord_to_distance(chord: Any, metric: str) -> Any:
    """The distance that a chord spans. Fisher-Rao is twice the angle between the roots."""
    xp = _namespace(chord)
    return 4 * xp.arcsin(xp.minimum(chord / 2, 1)) if metric == FISHER_RAO else chord


def _distance(p: Any, q: Any, metric: str) -> Any:
    xp = _namespace(p, q)
    p, q = xp.asarray(p), xp.asarray(q)
    if p.ndim == 0 or p.shape[-1:] != q.shape[-1:]:
        raise InputError(f"Shapes {p.shape} and {q.shape} must have the same last axis.")
    dtype = xp.result_type(p, q, xp.float32)
    chord = xp.linalg.norm(gaps(p.astype(dtype), q.astype(dtype), metric), axis=-1)
    return chord_to_distance(chord, metric)


def fisher_rao(p: Float[ArrayLike, "... v"], q: Float[ArrayLike, "... v"]) -> Any:
    """Geodesic distance between categorical distributions, 2·arccos Σ√(pq), from 0 to π."""
    return _distance(p, q, FISHER_RAO)


def euclidean(p: Float[ArrayLike, "... v"], q: Float[ArrayLike, "... v"]) -> Any:
    """Straight-line distance along the last axis."""
    return _distance(p, q, EUCLIDEAN)


def to_buckets(probs: Any, buckets: int | None, axis: int = -1) -> Any:
    """Sums probabilities by token index modulo `buckets`. A smaller vocabulary stays as it is."""
    probs = _namespace(probs).asarray(probs)
    axis %= probs.ndim
    vocabulary = probs.shape[axis]
    if buckets is None or vocabulary <= whole_number("buckets", buckets, 1):
        return probs
    if vocabulary % buckets:
        padding = [(0, -vocabulary % buckets if i == axis else 0) for i in range(probs.ndim)]
        probs = _namespace(probs).pad(probs, padding)
    laps = probs.shape[axis] // buckets
    return probs.reshape(*probs.shape[:axis], laps, buckets, *probs.shape[axis + 1 :]).sum(axis)


def selected(top_probability: Any, eta: float | None) -> Any:
    """Marks the rows whose largest probability is below `eta` (the paper's η); None marks all."""
    return _namespace(top_probability).asarray(top_probability) < (np.inf if eta is None else eta)
