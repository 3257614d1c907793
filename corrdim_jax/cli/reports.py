"""What a command shows: each result on standard output, and one plot of them all."""

import json
import os
import sys
from collections.abc import Iterable
from typing import Any

from corrdim_jax.errors import InputError
from corrdim_jax.results import Measurement
from corrdim_jax.studies.jobs import Entry

SOME_FAILED = 1


def tell(message: str) -> None:
    print(f"corrdim-jax: {message}", file=sys.stderr)


class Report:
    """Made before the work starts, so that a plot that cannot be saved is known at once."""

    def __init__(self, values: Any, spared: Iterable[str | None] = ()) -> None:
        self._json, self._plot, self._status = values.json, values.plot, 0
        self._names_models = any(
            name in values and values[name].value for name in ("models", "revisions")
        )
        self._results: list[Measurement] = []
        self._labels: list[str] = []
        if self._plot:
            from corrdim_jax.plots.figures import check_target

            if os.path.realpath(self._plot) in [os.path.realpath(path) for path in spared if path]:
                raise InputError(
                    f"--plot={self._plot} would overwrite an input. Name another file."
                )
            check_target(self._plot)

    def add(self, file: str, result: Measurement, **names: str) -> None:
        made = result.settings
        label = f"{file} ({made['model']}, {made['revision']:.14})" if self._names_models else file
        line = json.dumps({"file": file, **names, **result.summary()})
        print(line if self._json else f"{label}: {result}", flush=True)
        if self._plot:
            self._results.append(result)
            self._labels.append(label)

    def add_entry(self, entry: Entry) -> None:
        if entry.remark:
            tell(entry.remark)
        if entry.held:
            self.add(entry.file, entry.held, group=entry.group)
        if entry.error:
            self.fail(entry.error)

    def fail(self, message: str) -> None:
        tell(message)
        self._status = SOME_FAILED

    def finish(self) -> int:
        """Saves the plot, and returns the exit status."""
        if self._results:
            from corrdim_jax.plots import curves, figures

            labels = [figures.drawable(label) for label in self._labels]
            with figures.saved_figure(self._plot, curves.SIZE) as figure:
                curves.plot_curves(self._results, labels, figure.subplots())
            tell(f"saved the plot as {self._plot}")
        return self._status
