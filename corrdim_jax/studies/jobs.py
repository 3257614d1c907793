"""One file's measurement: made and stored, or found in the store."""

import dataclasses
import re
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, NamedTuple

from corrdim_jax import files
from corrdim_jax.errors import InputError, ModelError
from corrdim_jax.inputs.encodings import checked_encoding
from corrdim_jax.measuring import checked_fit_settings, fit
from corrdim_jax.pairs.curve import Curve
from corrdim_jax.results import Measurement, load_result
from corrdim_jax.selection import checked_settings
from corrdim_jax.settings import DEFAULT_SHARES
from corrdim_jax.store import Store
from corrdim_jax.studies.corpus import Item


class Job(NamedTuple):
    """A file's measurement, not yet made.

    `identity` is whatever decides its numbers besides the count and the fit, or None if that
    cannot be known beforehand. `source` goes into the result.
    """

    identity: dict[str, Any] | None
    source: dict[str, Any]
    make_curve: Callable[[], Curve]
    skippable: bool = True


@dataclasses.dataclass(frozen=True)
class Entry:
    """What became of one file.

    Attributes:
        file: Its name.
        group: Its subfolder.
        path: Where its result is stored, if it is.
        error: Why it could not be measured or stored.
        remark: Says so if the result was found in the store, or found damaged.
    """

    file: str
    group: str
    path: Path | None = None
    error: str | None = None
    remark: str | None = None
    held: Measurement | None = dataclasses.field(default=None, repr=False)

    @property
    def result(self) -> Measurement | None:
        """Read from `path` each time, so that a large study need not fit in memory."""
        return self.held or (load_result(self.path) if self.path else None)


class Measurer:
    """The settings that all files share, checked, and the store of their results."""

    def __init__(self, options: Mapping[str, Any], output: files.PathLike | None) -> None:
        names = ("eta", "buckets", "metric", "theiler", "backend")
        self.counting = checked_settings(*(options[name] for name in names))
        self.options = {name: options[name] for name in ("backend", "progress")}
        self.encoding = checked_encoding(options["encoding"]) if options["encoding"] else None
        shares = DEFAULT_SHARES if options["shares"] is None else options["shares"]
        self.fitting = checked_fit_settings(shares, options["between"], options["plateau"])
        self._store = Store(output) if output else None

    def finish(self, item: Item, job_for: Callable[[str], Job]) -> Entry:
        """Measures a file. A fault of that file is part of the entry, and is not raised."""
        entry = Entry(item.file, item.group)
        try:
            if item.error:
                raise item.error
            job = job_for(item.file)
            path = self._path(item.file, job.identity)
            if path and job.skippable and path.exists():
                if stored := _unless_damaged(path):
                    remark = f"skipping {item.file}: its result is in {path}"
                    return dataclasses.replace(entry, path=path, held=stored, remark=remark)
                remark = f"{path} is damaged, so {item.file} is measured again"
                entry = dataclasses.replace(entry, remark=remark)
            curve = job.make_curve()
            curve = dataclasses.replace(curve, source={**curve.source, **job.source})
            result = fit(curve, **self.fitting)
            entry = dataclasses.replace(entry, held=result)  # Kept even if the disk is full.
            if path := path or self._path(item.file, {**result.settings, **result.source}):
                result.save(path)
            return dataclasses.replace(entry, path=path)
        except ModelError:
            raise
        except InputError as error:
            named = re.match(
                rf"(Cannot read |The encoding of )?{re.escape(item.file)}[ :,]", str(error)
            )
            return dataclasses.replace(
                entry, error=str(error) if named else f"{item.file}: {error}"
            )

    def _path(self, file: str, identity: dict[str, Any] | None) -> Path | None:
        if self._store is None or identity is None:
            return None
        return self._store.path(file, {**self.counting, **self.fitting, **identity})


def _unless_damaged(path: Path) -> Measurement | None:
    try:
        return load_result(path)
    except files.NewerFormat:
        raise
    except InputError:
        return None
