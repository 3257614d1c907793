"""A study: every file of a corpus, under every model."""

import dataclasses
import functools
import itertools
import json
import os
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any

from corrdim_jax import files, settings
from corrdim_jax.errors import InputError, one_of
from corrdim_jax.inputs.audio import is_audio
from corrdim_jax.inputs.cleaning import checked_steps
from corrdim_jax.models.language_model import dtype_name
from corrdim_jax.results import Measurement
from corrdim_jax.studies import corpus, table
from corrdim_jax.studies.jobs import Entry, Job, Measurer
from corrdim_jax.studies.sequences import Sequences
from corrdim_jax.trajectories import is_trajectory


@dataclasses.dataclass(frozen=True)
class Study:
    """The `entries` that have a result, and the `failures`, each with its `error`."""

    entries: list[Entry]
    failures: list[Entry]

    def results(self, group: str | None = None) -> list[Measurement]:
        """The results of one group, as `compare` takes them, or of all."""
        if group is not None:
            one_of("group", group, dict.fromkeys(entry.group for entry in self.entries))
        chosen = (entry.result for entry in self.entries if group in (None, entry.group))
        return [result for result in chosen if result]


def study(
    inputs: Any,
    output: files.PathLike | None = None,
    *,
    models: Iterable[Any] | None = None,
    revisions: Iterable[str | int] | None = None,
    shard: str | None = None,
    on_entry: Callable[[Entry], None] | None = None,
    passed_over: Iterable[files.PathLike] = (),
    **options: Any,
) -> Study:
    """Measures every file under every model. Each model loads once, and a bad file stops nothing.

    Args:
        inputs: A folder, whose subfolders are the groups, or a list of files and folders.
        output: A folder for a JSON of each result, `study.csv` and `study.png`. Results that are
            there already are not measured again.
        models: Names, folders or loaded models, in place of `model`.
        revisions: Those of each model to measure, in place of `revision`.
        shard: "i/n" does one of n shares of the work. The n jobs may share `output`, and the last
            to finish writes the table.
        on_entry: Called as each file is done.
        passed_over: Paths below `inputs` that are not to be measured.
        **options: Those of `measure_text`, `load_model`, `read_text`, `Trajectory.select` and
            `fit`. `trajectory` names a new file for the rows of a single input.
    """
    for name in options:
        one_of("option", name, settings.STUDY)
    if "clean" in options:
        options["clean"] = checked_steps(options["clean"])
    share = corpus.checked_shard(shard)
    if shard is not None and not output:
        raise InputError("Shards join their work in one folder. Give output too.")
    measurer = Measurer({**settings.STUDY, **options}, output)
    folder = Path(output).expanduser() if output else None
    ours = [folder, folder / table.TABLE, folder / table.FIGURE] if folder else []
    inputs = _listed(inputs)
    items = corpus.find(inputs, [*passed_over, *ours])
    names = _listed(_either("model", models, options))
    versions = list(itertools.product(names, _listed(_either("revision", revisions, options))))
    if options.get("trajectory"):
        _check_trajectory_target(options["trajectory"], items * len(versions))
    if len(items) * len(versions) == 1 and not os.path.isdir(inputs[0]):
        folder = None  # One file makes no table, and so replaces none.
    if folder:
        table.check_writable(folder)

    entries, records = [], []
    for place, model, revision, entry in _run(items, versions, share, Sequences(measurer, options)):
        if on_entry:
            on_entry(entry)
        records.append(table.record(entry, place, model, revision))
        entries.append(dataclasses.replace(entry, held=None) if entry.path else entry)
    if folder:
        try:
            table.publish(folder, _described(items, versions, options), share, records)
        except InputError as error:
            entries.append(Entry(str(folder / table.TABLE), "", error=str(error)))
            if on_entry:
                on_entry(entries[-1])
    return Study([e for e in entries if e.path or e.held], [e for e in entries if e.error])


def _run(
    items: list[corpus.Item], versions: list[Any], share: tuple[int, int], sequences: Sequences
) -> Iterator[tuple[int, str | None, Any, Entry]]:
    """The place in the study, the model's name, the revision and the entry of each task."""
    tasks: list[tuple[Any, corpus.Item]] = []
    for turn, (model, revision) in enumerate(versions):
        for item in items:
            if item.error or is_trajectory(item.file):
                tasks += [((None, None), item)] * (turn == 0)
            else:
                usual = (
                    settings.DEFAULT_MUSIC_MODEL if is_audio(item.file) else settings.DEFAULT_MODEL
                )
                tasks.append(((usual if model is None else model, revision), item))
    mine = list(enumerate(tasks))[share[0] :: share[1]]
    last = {version: place for place, (version, _) in mine}
    # A wrong model or setting ends the study now, unless only a stray recording needs that model.
    needed = [version for version in last if version[0] is not None]
    is_stray = versions[0][0] is None and len({name for name, _ in needed}) > 1
    readings = {
        version: sequences.reading(*version)
        for version in needed
        if not (is_stray and version[0] == settings.DEFAULT_MUSIC_MODEL)
    }

    def job_for(version: Any, file: str) -> Job:
        if version[0] is None:
            return sequences.stored_job(file)
        if version not in readings:
            readings[version] = sequences.reading(*version)
        return sequences.model_job(file, readings[version])

    for place, (version, item) in mine:
        entry = sequences.measurer.finish(item, functools.partial(job_for, version))
        if place == last[version]:
            readings.pop(version, None)  # Frees its weights for the next model.
        yield place, _name_of(version[0]), version[1], entry


def _described(items: list[corpus.Item], versions: list[Any], options: dict[str, Any]) -> Any:
    """What the shards of one study have in common."""
    sizes = [os.path.isfile(item.file) and os.path.getsize(item.file) for item in items]
    names = [(_name_of(model), str(revision)) for model, revision in versions]
    ignored = dict.fromkeys(("model", "revision", "progress", "backend", "shards"))
    chosen = {**settings.STUDY, **options, **ignored, "dtype": dtype_name(options.get("dtype"))}
    return json.dumps([[item.file for item in items], sizes, names, chosen], default=str)


def _name_of(model: Any) -> str | None:
    return (
        os.fspath(model) if isinstance(model, str | os.PathLike) else getattr(model, "name", None)
    )


def _listed(value: Any) -> list[Any]:
    is_one = isinstance(value, str | os.PathLike) or not isinstance(value, Iterable)
    return [value] if is_one else list(dict.fromkeys(value))


def _either(name: str, several: Any, options: dict[str, Any]) -> Any:
    if several is not None and (name in options or not (several := _listed(several))):
        raise InputError(f"Give either {name}, or a list of at least one as {name}s.")
    return [options.get(name)] if several is None else several


def _check_trajectory_target(target: files.PathLike, tasks: list[corpus.Item]) -> None:
    if len(tasks) > 1 or any(is_trajectory(item.file) for item in tasks):
        raise InputError("--trajectory saves the rows that one model makes of a single file.")
    if os.path.lexists(os.path.expanduser(target)):
        raise InputError(f"--trajectory={target} would overwrite a file. Name a new one.")
    files.check_writable(target)
