"""Measuring many files: one that is bad does not stop the rest, and finished work is kept."""

import dataclasses
import os
import re
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from corrdim_jax import files
from corrdim_jax.cli.reports import Report, tell
from corrdim_jax.errors import InputError
from corrdim_jax.inputs.encodings import STANDARD_INPUT, checked_encoding
from corrdim_jax.measuring import checked_fit_settings, fit
from corrdim_jax.pairs.curve import Curve
from corrdim_jax.results import is_result, load_result
from corrdim_jax.selection import checked_settings
from corrdim_jax.settings import DEFAULT_SHARES
from corrdim_jax.store import Store

SOME_FAILED = 1


class Job(NamedTuple):
    """A file's measurement, not yet made.

    `identity` is whatever decides its numbers besides the batch's flags, or None if that cannot be
    known beforehand. `source` goes into the result.
    """

    identity: dict[str, Any] | None
    source: dict[str, Any]
    make_curve: Callable[[], Curve]
    skippable: bool = True


class Batch:
    """The files of a command, with the flags that `measure` and `points` share, checked."""

    def __init__(self, values: Any, arguments: Sequence[str]) -> None:
        self.counting = checked_settings(
            values.eta, values.buckets, values.metric, values.theiler, values.backend
        )
        self.options = {"backend": values.backend, "progress": values.progress}
        self.encoding = checked_encoding(values.encoding) if values.encoding else None
        shares = DEFAULT_SHARES if values.shares is None else values.shares
        self._fitting = checked_fit_settings(shares, values.between, values.plateau)
        self._status = 0
        self.files = [file for argument in arguments for file in self._find(argument, values)]
        if values.plot and os.path.realpath(values.plot) in map(os.path.realpath, self.files):
            raise InputError(f"--plot={values.plot} would overwrite an input. Name another file.")
        self._report = Report(values)
        self._store = Store(values.output) if values.output else None

    def _fail(self, file: str, error: Exception) -> None:
        is_named = re.match(rf"(Cannot read |The encoding of )?{re.escape(file)}[ :,]", str(error))
        tell(str(error) if is_named else f"{file}: {error}")
        self._status = SOME_FAILED

    def _find(self, argument: str, values: Any) -> list[str]:
        try:
            if argument == STANDARD_INPUT:
                return [argument]
            with files.reading(argument):
                os.stat(argument)
                if not os.path.isdir(argument):
                    return [argument]
                ours = {os.path.realpath(path) for path in (values.output, values.plot) if path}
                if found := list(_walk(argument, ours)):
                    return found
            raise InputError(f"{argument} is a folder with no files. Check the path.")
        except InputError as error:
            self._fail(argument, error)
            return []

    def run(self, job_for: Callable[[str], Job]) -> int:
        """Measures each file, and returns the exit status."""
        for file in self.files:
            try:
                self._finish(file, job_for(file))
            except InputError as error:
                self._fail(file, error)
        self._report.finish()
        return self._status

    def _path(self, file: str, identity: dict[str, Any] | None) -> Path | None:
        if self._store is None or identity is None:
            return None
        return self._store.path(file, {**self.counting, **self._fitting, **identity})

    def _finish(self, file: str, job: Job) -> None:
        path = self._path(file, job.identity)
        if path and job.skippable and path.exists():
            try:
                result = load_result(path)
            except files.NewerFormat:
                raise
            except InputError:
                tell(f"{path} is damaged, so {file} is measured again")
            else:
                tell(f"skipping {file}: its result is in {path}")
                self._report.add(file, result)
                return
        curve = job.make_curve()
        curve = dataclasses.replace(curve, source={**curve.source, **job.source})
        result = fit(curve, **self._fitting)
        try:
            if path := path or self._path(file, {**result.settings, **result.source}):
                result.save(path)
        finally:
            self._report.add(file, result)  # Even on a full disk, the numbers are not lost.


def _walk(folder: str, skipped: set[str]) -> Iterator[str]:
    """The files below a folder, in order, except hidden ones and the command's own output."""
    skipped.add(os.path.realpath(folder))  # Links may lead back to it.
    for entry in sorted(os.scandir(folder), key=lambda entry: entry.name):
        if entry.name.startswith(".") or os.path.realpath(entry.path) in skipped:
            continue
        if entry.is_dir():
            yield from _walk(entry.path, skipped)
        elif (entry.is_file() or entry.is_symlink()) and not is_result(entry.path):
            yield entry.path
