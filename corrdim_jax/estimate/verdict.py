"""Whether a curve is straight and, if not, what bends."""

import numpy as np

from corrdim_jax.estimate.levels import line
from corrdim_jax.pairs.curve import Curve
from corrdim_jax.pairs.stretches import EARLIER, LATER

LEAST_R2 = 0.98
END_LEVELS = 16
LEAST_LOW_SLOPE = 0.7
STEEP_LOW_SLOPE = 1.2  # It only words the reason: with both ends steep, the bend lies between.
HIGH_SLOPES = (0.8, 1.5)
PLATEAU_LEVELS = 12
PLATEAU_R2 = 0.999
PLATEAU_SPAN = 1.001
# Equal distances fill one bin of the grid, or two that touch, and look like a steep line there.
LEAST_SPAN = 1.0013


def why_not_straight(radii: np.ndarray, levels: np.ndarray) -> str | None:
    """None for a straight curve. Otherwise what bends, the likely cause and what to try."""
    if not radii[-1] > LEAST_SPAN * radii[0]:
        return (
            f"The pairs in the fitted range all lie at one distance, {radii[0]:.4g}, so nothing "
            "scales. The points are likely one-hot, or take few values. Give finer-grained points."
        )
    slope, r2 = line(radii, levels)
    low = line(radii[:END_LEVELS], levels[:END_LEVELS])[0]
    high = line(radii[-END_LEVELS:], levels[-END_LEVELS:])[0]
    slopes = f"(slope {low:.3g} at the low end, {high:.3g} at the high end, {slope:.3g} overall)"
    if low < LEAST_LOW_SLOPE * slope:
        return (
            f"The curve flattens at small distances {slopes}. The likely cause is repeated "
            "passages, or near-certain rows that eta would remove. Remove the repeats, set eta, "
            "or try a theiler window."
        )
    if high < HIGH_SLOPES[0] * slope:
        return (
            f"The curve flattens at large distances {slopes}. The likely cause is noise, which "
            "fills every direction at small scales. Give more points, or fit above the noise "
            "with between."
        )
    if high > HIGH_SLOPES[1] * slope and low > STEEP_LOW_SLOPE * slope:
        return (
            f"The curve flattens in the middle {slopes}. The likely cause is a cluster of like "
            "contexts, as in a table of contents or under an untrained model. Pass over the front "
            "matter with skip, or remove the repeats."
        )
    if high > HIGH_SLOPES[1] * slope:
        return (
            f"The curve steepens at large distances {slopes}. The likely cause is tight clusters, "
            "such as near-certain rows with no eta, or repeated passages. Set or lower eta, or "
            "remove the repeats."
        )
    if not r2 >= LEAST_R2:
        return (
            f"The curve wavers: R² is {r2:.3f}, below {LEAST_R2} {slopes}. The likely cause is "
            "few distinct rows, as from repeated passages or a very short context. Give a longer "
            "and more varied sequence, or more context."
        )
    return None


def longest_plateau(radii: np.ndarray, levels: np.ndarray) -> slice | None:
    """The longest run of levels on a line, and the straightest among equals."""
    for length in range(len(levels), PLATEAU_LEVELS - 1, -1):
        runs = [slice(start, start + length) for start in range(len(levels) - length + 1)]
        fits = [
            (line(radii[run], levels[run])[1], run)
            for run in runs
            if radii[run][-1] > PLATEAU_SPAN * radii[run][0]
        ]
        if fits and (best := max(fits, key=lambda fit: fit[0]))[0] >= PLATEAU_R2:
            return best[1]
    return None


NO_PLATEAU = (
    f"No run of {PLATEAU_LEVELS} levels has an R² of {PLATEAU_R2}. The likely cause is too few "
    "distinct points. Give a longer sequence, or widen shares."
)


def cautions(curve: Curve, lowest_radius: float) -> list[str]:
    """What a reader should know of the pairs, whether or not the curve is straight."""
    notes = []
    index = min(int(np.searchsorted(curve.radii, lowest_radius)), len(curve.radii) - 1)
    close = curve.cell_counts[:, index] - curve.cell_duplicates
    if 2 * close[EARLIER == LATER].sum() > close.sum():
        notes.append(
            "Most of the closest pairs are neighbours in time: they lie within one sixteenth of "
            "the sequence. Try a theiler window, or a wider one."
        )
    if 2 * curve.duplicates > curve.points:
        notes.append(
            f"{curve.duplicates:,} pairs are duplicates, among {curve.points:,} points: the input "
            "repeats itself. The fit leaves them out."
        )
    return notes
