"""What a command shows: each result on standard output, and one plot of them all."""

import json
import sys
from typing import Any

from corrdim_jax.results import Measurement


def tell(message: str) -> None:
    print(f"corrdim-jax: {message}", file=sys.stderr)


class Report:
    """Made before the work starts, so that a plot that cannot be saved is known at once."""

    def __init__(self, values: Any) -> None:
        self._json, self._plot = values.json, values.plot
        self._results: list[Measurement] = []
        self._labels: list[str] = []
        if self._plot:
            from corrdim_jax.plots.figures import check_target

            check_target(self._plot)

    def add(self, label: str, result: Measurement) -> None:
        line = json.dumps({"file": label, **result.summary()})
        print(line if self._json else f"{label}: {result}", flush=True)
        if self._plot:
            self._results.append(result)
            self._labels.append(label.encode(errors="replace").decode())

    def finish(self) -> None:
        if self._results:
            from corrdim_jax.plots import curves, figures

            with figures.saved_figure(self._plot, curves.SIZE) as figure:
                curves.plot_curves(self._results, self._labels, figure.subplots())
            tell(f"saved the plot as {self._plot}")
