"""The measurements of one point of a grid, for each of its grammars."""

import dataclasses
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from corrdim_jax.errors import one_of

if TYPE_CHECKING:
    from corrdim_jax.grammar.sweep import Point

FORMAT, FORMAT_VERSION = "corrdim-jax grammar statistics", 1
SIDES = ("hidden", "surface")


def _strict(values: Any) -> Any:
    """Lists for JSON, with null for NaN."""
    return np.where(np.isnan(values), np.array(None), values).tolist()


@dataclasses.dataclass(frozen=True, eq=False, repr=False)
class Statistics:
    """What `measure_point` found. `statistics[name]` is an array with a row for each grammar.

    The names are `hidden_entropy`, `hidden_differential_entropy` and `hidden_undersampled` (by
    block length from 1), `hidden_zipf` (by rank), the same four for `surface`, the fields of
    `Order`, `tokens`, `redrawn` and, for the chain, `acceptance`.
    """

    point: "Point"
    per_grammar: dict[str, np.ndarray]

    def __getitem__(self, name: str) -> np.ndarray:
        return self.per_grammar[one_of("name", name, self.per_grammar)]

    def __repr__(self) -> str:
        return f"Statistics({self.point})"

    def mean(self, name: str) -> Any:
        """The mean over grammars."""
        return self[name].mean(axis=0)

    def percentiles(self, name: str, levels: Sequence[float] = (20, 80)) -> np.ndarray:
        """Percentiles over grammars, a row for each level. The paper's bars are the default."""
        return np.percentile(self[name].astype(float), levels, axis=0)

    @property
    def notes(self) -> list[str]:
        """Which entropies are undersampled."""
        notes = []
        for side in SIDES:
            grammars = self[f"{side}_undersampled"].sum(axis=0)
            if grammars.any():
                first = np.flatnonzero(grammars)[0]
                notes.append(
                    f"The {side} entropy is undersampled from block length {first + 1}, where "
                    f"{grammars[first]:,} of {self.point.grammars:,} grammars gave fewer blocks "
                    "than are possible. It may be too low: draw more sentences."
                )
        return notes

    def summary(self) -> dict[str, Any]:
        """The settings, the means, and each grammar's values but its Zipf tables, for JSON."""
        return {
            "format": FORMAT,
            "format_version": FORMAT_VERSION,
            "settings": dataclasses.asdict(self.point),
            "reduced_temperature": self.point.reduced_temperature,
            **{name: _strict(self.mean(name)) for name in self.per_grammar},
            "notes": self.notes,
            "per_grammar": {
                name: _strict(values)
                for name, values in self.per_grammar.items()
                if not name.endswith("zipf")
            },
        }

    def __str__(self) -> str:
        point = self.point
        hidden, surface = (
            ", ".join(f"{x:.4f}" for x in self.mean(f"{side}_entropy")) for side in SIDES
        )
        line = (
            f"{point.model}, N={point.hidden}, T={point.observed}, deep temperature "
            f"{point.deep_temperature:g} (x={point.reduced_temperature:.3g}), surface temperature "
            f"{point.surface_temperature:g}\n  entropy by block length from 1, in nats: hidden "
            f"{hidden}; surface {surface}\n  Q2 {self.mean('q2'):.4g}"
        )
        if "acceptance" in self.per_grammar:
            line += f"; acceptance {self.mean('acceptance'):.3g}"
        return "\n  ".join([line, *self.notes])
