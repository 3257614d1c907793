"""Slow float64 answers that share no code with the package."""

import numpy as np
from scipy.spatial.distance import pdist


def sorted_distances(points, metric="fisher-rao", theiler=0, positions=None):
    points = np.asarray(points, np.float64)
    if metric == "fisher-rao":
        distances = 4 * np.arcsin(pdist(np.sqrt(points)) / 2)
    else:
        distances = pdist(points)
    if theiler:
        positions = np.arange(len(points)) if positions is None else np.asarray(positions)
        distances = distances[pdist(positions[:, None]) > theiler]
    return np.sort(distances)


def assert_within_contract(curve, points, metric="fisher-rao", theiler=0, positions=None):
    exact = sorted_distances(points, metric, theiler, positions)
    assert curve.pairs == len(exact)
    assert curve.duplicates == np.count_nonzero(exact == 0)
    covered = curve.radii > 1e4 * np.finfo(points.dtype).eps * np.abs(points).max()
    radii, counts = curve.radii[covered], curve.counts[covered]
    assert np.all(np.searchsorted(exact, radii * 0.999) <= counts)
    assert np.all(counts <= np.searchsorted(exact, radii * 1.001))


def slope_from_sorted(distances, shares=(1e-4, 0.1)):
    distances = distances[distances > 0]
    ranks = np.geomspace(max(100, shares[0] * len(distances)), shares[1] * len(distances), 64)
    return np.polyfit(np.log(distances[np.ceil(ranks).astype(int) - 1]), np.log(ranks), 1)[0]
