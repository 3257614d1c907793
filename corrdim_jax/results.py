"""The result of a measurement, and its JSON format."""

import dataclasses
import functools
import importlib.metadata
import json
import math
import platform
from pathlib import Path
from typing import Any

import numpy as np

from corrdim_jax import __version__, files
from corrdim_jax.card import card
from corrdim_jax.errors import InputError
from corrdim_jax.estimate.fit import Estimate, checked_range
from corrdim_jax.estimate.lengths import ByLength, by_length
from corrdim_jax.estimate.slopes import DEFAULT_SPAN, LocalSlopes, local_slopes
from corrdim_jax.estimate.takens import Takens, takens
from corrdim_jax.pairs.curve import Curve
from corrdim_jax.pairs.stretches import CELLS

FORMAT = "corrdim-jax result"
FORMAT_VERSION = 1
_PACKAGES = ("jax", "jaxlib", "flax", "numpy", "transformers", "tokenizers")
_NUMBERS = ("dimension", "slope", "r2", "full_slope", "full_r2")
_OF_THE_ROWS = ("mean_loss", "mean_entropy", "kept_share")
_RANGES = ("interval", "fitted_radii", "fitted_shares")
_PLAIN = ("reason", "notes", "settings", "source", "versions")


@functools.cache
def current_versions() -> dict[str, str]:
    versions = {name: importlib.metadata.version(name) for name in _PACKAGES}
    return {"corrdim-jax": __version__, **versions, "python": platform.python_version()}


@dataclasses.dataclass(frozen=True, eq=False, repr=False)
class Measurement(Estimate):
    """An `Estimate`, with all that is needed to repeat it.

    Attributes:
        settings: The arguments that decide the numbers, with the model and its revision.
        source: What was measured: a hash of the input, its rows, and its file if it had one.
        versions: The packages that measured it.
    """

    settings: dict[str, Any]
    source: dict[str, Any]
    versions: dict[str, str]

    @property
    def mean_loss(self) -> float:
        """The model's mean surprisal in bits, over all rows. NaN for rows made elsewhere."""
        return _number(self.source.get("mean_loss"))

    @property
    def mean_entropy(self) -> float:
        """The mean entropy in bits of all rows, before selection. NaN for plain points."""
        return _number(self.source.get("mean_entropy"))

    @property
    def kept_share(self) -> float:
        """The share of the rows that selection kept."""
        return self.points / self.source.get("rows", self.points)

    def local_slopes(self, span: float = DEFAULT_SPAN) -> LocalSlopes:
        """The slope at each scale, over windows in which C grows by the factor `span`."""
        return local_slopes(self.curve, span)

    def takens(self, between: tuple[float, float] | None = None) -> Takens:
        """The maximum-likelihood dimension of the pairs in the fitted range, or `between` radii.

        It assumes a power law and does not test for one. `between=(0, r)` is Takens' own form.
        """
        if between is None:
            return takens(self.curve, self.fitted_radii)
        return takens(self.curve, checked_range("between", between, math.inf))

    def by_length(self) -> ByLength:
        """The same fit on the first sixteenth of the points, the first two, and so on."""
        fitting = {name: self.settings[name] for name in ("shares", "between", "plateau")}
        return by_length(self.curve, self.kept_share, **fitting)

    def _repr_html_(self) -> str:
        return card(self, self.settings, self.source)

    def __repr__(self) -> str:
        low, high = self.interval
        return (
            f"Measurement(dimension={self.dimension:.3f}, interval=({low:.3f}, {high:.3f}), "
            f"slope={self.slope:.3f}, r2={self.r2:.4f}, points={self.points})"
        )

    def __str__(self) -> str:
        verdict = "dimension {} (95% interval {} to {})".format(*self.rounded())
        (smallest, largest), (least, most) = self.fitted_radii, self.fitted_shares
        lines = [
            f"no dimension. {self.reason}" if self.reason else verdict,
            f"  slope {self.slope:.2f} (R² {self.r2:.4f}), for C from {least:.2g} to {most:.2g} "
            f"and distances from {smallest:.3g} to {largest:.3g}",
            f"  full slope {self.full_slope:.2f} (R² {self.full_r2:.4f}), over the paper's range: "
            "the figure to set beside the paper's",
            f"  {self.points:,} points, {self.curve.pairs:,} pairs, "
            f"{self.curve.duplicates:,} duplicates",
        ]
        if math.isfinite(self.mean_loss):
            lines.append(
                f"  {self.kept_share:.1%} of the rows kept; over all of them, a mean loss of "
                f"{self.mean_loss:.3f} bits and a mean entropy of {self.mean_entropy:.3f} bits"
            )
        return "\n".join(lines + [f"  note: {note}" for note in self.notes])

    def summary(self) -> dict[str, Any]:
        """Everything but the curve, as plain JSON values. NaN becomes None."""
        return {
            **{name: _finite(getattr(self, name)) for name in _NUMBERS + _OF_THE_ROWS},
            **{name: [_finite(end) for end in getattr(self, name)] for name in _RANGES},
            "points": self.points,
            "pairs": self.curve.pairs,
            "duplicates": self.curve.duplicates,
            **{name: getattr(self, name) for name in _PLAIN},
        }

    def save(self, path: files.PathLike) -> None:
        """Writes versioned JSON, atomically. `load` reads it."""
        curve = {
            "notes": self.curve.notes,
            "radii": self.curve.radii.tolist(),
            "counts": self.curve.counts.tolist(),
            "cell_pairs": self.curve.cell_pairs.tolist(),
            "cell_duplicates": self.curve.cell_duplicates.tolist(),
            "cell_increments": np.diff(self.curve.cell_counts, prepend=0).tolist(),
        }
        stored = {"format": FORMAT, "format_version": FORMAT_VERSION, **self.summary()}
        with files.writing(path) as file:
            file.write(json.dumps({**stored, "curve": curve}, separators=(",", ":")).encode())

    def plot(self, ax: Any = None) -> Any:
        """Draws the curve, the fitted range and the local slopes. Returns the curve's axes."""
        from corrdim_jax.plots.curves import plot_curves

        return plot_curves([self], ax=ax)


def _finite(number: float) -> float | None:
    return number if math.isfinite(number) else None


def _number(stored: float | None) -> float:
    return math.nan if stored is None else float(stored)


def is_result(path: files.PathLike) -> bool:
    return FORMAT.encode() in files.first_bytes(path)[:50]


def load_result(path: files.PathLike) -> Measurement:
    with files.reading(path):
        content = Path(path).read_bytes()
    try:
        stored = json.loads(content)
        files.check_format(stored, FORMAT, FORMAT_VERSION, path)
        saved = stored["curve"]
        radii = np.array(saved["radii"], np.float64)
        curve = Curve(
            radii=radii,
            cell_counts=np.cumsum(saved["cell_increments"], 1, np.int64).reshape(CELLS, len(radii)),
            cell_pairs=np.array(saved["cell_pairs"], np.int64).reshape(CELLS),
            cell_duplicates=np.array(saved["cell_duplicates"], np.int64).reshape(CELLS),
            points=stored["points"],
            settings=stored["settings"],
            source=stored["source"],
            notes=saved["notes"],
        )
        fields: dict[str, Any] = {
            **{name: _number(stored[name]) for name in _NUMBERS},
            **{name: tuple(map(_number, stored[name])) for name in _RANGES},
            **{name: stored[name] for name in _PLAIN},
        }
        return Measurement(curve=curve, **fields)
    except InputError:
        raise
    except (ValueError, KeyError, TypeError) as error:
        raise InputError(
            f"{path} is cut off, damaged or not a {FORMAT} ({type(error).__name__}: {error}). "
            "Copy it again, or measure again."
        ) from error
