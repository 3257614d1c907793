"""Units of work, what they cost, and the folder that keeps the finished ones."""

import functools
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

import jax

import corrdim_jax as cd
from corrdim_jax import files
from corrdim_jax.errors import checked_seed
from corrdim_jax.estimate.levels import points_needed
from corrdim_jax.store import Store
from experiments.common import rates


class Job(NamedTuple):
    """Work not yet done. `costs` has seconds for each step, and jobs may share a step."""

    compute: Callable[[], Any]
    costs: dict[str, float]


class Missing(NamedTuple):
    """In place of a result that the data cannot give."""

    reason: str


class Run:
    """One run of an experiment, with each of its settings as an attribute."""

    def __init__(self, scale: str, output: Path, dry: bool, settings: dict[str, Any]) -> None:
        self.scale, self.output, self.dry, self.settings = scale, output, dry, settings
        self.folder = output / "work"
        self.needs: dict[str, None] = {}
        vars(self).update(settings)

    @property
    def key(self) -> jax.Array:
        return jax.random.key(checked_seed(self.seed))

    def need(self, what: str) -> None:
        """Adds to what `--dry_run` lists."""
        self.needs[what] = None

    def path(self, name: str, identity: dict[str, Any], suffix: str = ".json") -> Path:
        """Where work belongs. `identity` is all that decides its numbers."""
        return self._store.path(name, identity).with_suffix(suffix)

    @functools.cached_property
    def _store(self) -> Store:
        return Store(self.folder)


def kept(
    path: Path,
    compute: Callable[[], Any],
    load: Callable[[Path], Any] = cd.load,
    save: Callable[[Any, Path], None] = lambda made, path: made.save(path),
) -> Any:
    """What `path` holds. If it is absent or damaged, that is computed and saved first."""
    try:
        return load(path)
    except files.NewerFormat:
        raise
    except cd.InputError:
        made = compute()
    if not isinstance(made, Missing):
        save(made, path)
    return made


def process_job(
    run: Run, name: str, rows: Callable[[], Any], shape: tuple[int, int], **counting: Any
) -> Job:
    """Measures the rows of a random process, with no eta and no buckets, as the paper does.

    `name` must tell the process from every other of the same shape and seed.
    """
    counting = {"eta": None, "buckets": None, "metric": "fisher-rao", **counting}
    identity = {"process": name, "shape": shape, "seed": run.seed, **counting}

    def measure() -> cd.Measurement | Missing:
        return measure_if_enough(rows(), **counting)

    step = f"count {name}, {shape[0]:,} rows of {shape[1]:,}, {counting['metric']}"
    return Job(lambda: kept(run.path("process", identity), measure), {step: rates.counting(*shape)})


def measure_if_enough(selection: Any, **counting: Any) -> cd.Measurement | Missing:
    """A selection that comes out too small is a finding, and must not stop the other panels."""
    if len(selection) < points_needed():
        return Missing(f"only {len(selection):,} rows, and a fit needs {points_needed():,}")
    return cd.measure(selection, **counting)


def leaves(tree: Any, path: tuple[str, ...] = ()) -> Iterator[tuple[tuple[str, ...], Any]]:
    """Each value of nested dicts, with the keys that lead to it."""
    if isinstance(tree, dict):
        for name, branch in tree.items():
            yield from leaves(branch, (*path, str(name)))
    else:
        yield path, tree


def mapped(function: Callable[[Any], Any], tree: Any) -> Any:
    """Nested dicts with `function` applied to each value, in the order they were written."""
    if isinstance(tree, dict):
        return {name: mapped(function, branch) for name, branch in tree.items()}
    return function(tree)
