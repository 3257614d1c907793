"""The result of a comparison."""

import dataclasses
import math
from typing import Any

import numpy as np

QUANTITIES = {
    "dimension": "dimension ν",
    "slope": "slope",
    "full_slope": "full slope",
    "mean_loss": "mean loss in bits",
    "mean_entropy": "mean entropy in bits",
    "kept_share": "share of rows kept",
}


@dataclasses.dataclass(frozen=True, eq=False)
class Group:
    """One side of a comparison.

    Attributes:
        label: Its name.
        values: The values that were compared. If paired, both groups' are in the same order.
        texts: The number of its texts, with those that have no value.
        no_dimension: How many of them have no dimension.
        median_length: In rows, before selection.
    """

    label: str
    values: np.ndarray
    texts: int
    no_dimension: int
    median_length: float

    @property
    def mean(self) -> float:
        """The mean of `values`."""
        return float(self.values.mean())

    def __str__(self) -> str:
        return (
            f"{self.label}: mean {self.mean:.3f}, standard deviation {self.values.std(ddof=1):.3f}"
            f", over {len(self.values):,} of {self.texts:,} texts; {self.no_dimension:,} with no "
            f"dimension; median length {self.median_length:,.0f}"
        )

    def summary(self) -> dict[str, Any]:
        """The fields and the mean, as plain JSON values."""
        return {**vars(self), "values": self.values.tolist(), "mean": self.mean}


@dataclasses.dataclass(frozen=True, eq=False, repr=False)
class Comparison:
    """How two groups differ.

    Attributes:
        first: The first group.
        second: The second.
        quantity: The field of the results that was compared.
        paired: Whether each text was compared with itself in the other group.
        varying: The settings in which the groups differ.
        difference: The first mean minus the second.
        interval: Its 95% interval, as (low, high).
        effect_size: Hedges' g: the difference in pooled standard deviations or, if paired, in those
            of the pairs' differences. NaN if there is no spread.
        p_value: Of a two-sided permutation test.
        seed: Of that test.
        notes: Cautions, and what was left out.
    """

    first: Group
    second: Group
    quantity: str
    paired: bool
    varying: list[str]
    difference: float
    interval: tuple[float, float]
    effect_size: float
    p_value: float
    seed: int
    notes: list[str]

    @property
    def headline(self) -> str:
        """The difference, its interval, the effect size and p, in a line."""
        low, high = self.interval
        return (
            f"{self.difference:+.3f} (95% interval {low:+.3f} to {high:+.3f}), "
            f"effect size {self.effect_size:+.2f}, p = {self.p_value:.2g}"
        )

    def __repr__(self) -> str:
        return f"Comparison({self.quantity}: {self.headline})"

    def __str__(self) -> str:
        varying = f"; varying {', '.join(self.varying)}" if self.varying else ""
        lines = [
            f"{self.quantity}, {self.first.label} minus {self.second.label}: {self.headline}",
            f"{'paired' if self.paired else 'unpaired'} permutation test{varying}",
            *map(str, (self.first, self.second)),
            *(f"note: {note}" for note in self.notes),
        ]
        return "\n  ".join(lines)

    def summary(self) -> dict[str, Any]:
        """All fields, as plain JSON values. NaN becomes None."""
        return {
            **vars(self),
            "first": self.first.summary(),
            "second": self.second.summary(),
            "interval": list(self.interval),
            "effect_size": None if math.isnan(self.effect_size) else self.effect_size,
        }

    def plot(self, ax: Any = None) -> Any:
        """Draws each text's value by group, with lines between pairs. Returns the axes."""
        from corrdim_jax.plots.groups import plot_comparison

        return plot_comparison(self, ax)
