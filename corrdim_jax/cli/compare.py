"""`corrdim-jax compare`: two groups of stored results."""

import glob
import itertools
import json
import os
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from corrdim_jax import files
from corrdim_jax.cli.reports import tell
from corrdim_jax.comparison import compare
from corrdim_jax.errors import InputError, one_of
from corrdim_jax.results import is_result, load_result
from corrdim_jax.studies.table import TABLE, read_table

REMEDY = "Give a folder that --output filled, or a file of the lines that --json printed."


def _summaries(path: str) -> Iterator[Any]:
    """Those of a stored result, of the results below a folder, or of a file of JSON lines."""
    if os.path.isdir(path):
        for name in sorted(glob.glob("**/*.json", root_dir=path, recursive=True)):
            # A result that is cut off must be reported, not passed over.
            file = os.path.join(path, name)
            if is_result(file) or not files.first_bytes(file):
                yield load_result(file).summary()
    elif is_result(path):
        yield load_result(path).summary()
    else:
        with files.reading(path), Path(path).open("rb") as lines:
            for number, line in enumerate(lines, 1):
                try:
                    yield from [json.loads(line)] if line.strip() else []
                except ValueError as error:
                    raise InputError(f"Line {number} of {path} is no result. {REMEDY}") from error


def _group(argument: str) -> list[Any]:
    paths = [] if os.path.exists(argument) else sorted(glob.glob(argument))
    summaries = [summary for path in paths or [argument] for summary in _summaries(path)]
    if not summaries:
        raise InputError(f"{argument} holds no results. {REMEDY}")
    return summaries


def _group_of_study(folder: str, name: str, notes: list[str]) -> list[Any]:
    """The results whose group, model or revision is each of the parts of `name`."""
    rows = read_table(folder)
    names = [(row["group"], row["model"], row["revision"]) for row in rows]
    for part in (parts := [name] if any(name in own for own in names) else name.split("+")):
        one_of("groups", part, dict.fromkeys(itertools.chain(*names)))
    chosen = [row for row, own in zip(rows, names, strict=True) if set(parts) <= set(own)]
    stored = [row["result"] for row in chosen if row["result"]]
    if len(stored) < len(chosen):
        notes.append(
            f"{len(chosen) - len(stored):,} of the {len(chosen):,} texts of {name} could not be "
            f"measured, and are left out, which may bias its mean. {TABLE} says why."
        )
    return [load_result(Path(folder, file)).summary() for file in stored]


def run(values: Any, arguments: Sequence[str]) -> int:
    if (len(arguments), len(values.groups)) not in ((2, 0), (1, 2)):
        raise InputError(
            f"compare takes two groups, not {len(values.groups or arguments)}. Give two folders, "
            "two patterns in quotes such as 'results/human-*', or one study with --groups=A,B."
        )
    if values.plot:
        from corrdim_jax.plots import figures, groups

        figures.check_target(values.plot)
    names, notes = values.groups or arguments, list[str]()
    first, second = (
        _group_of_study(arguments[0], n, notes) if values.groups else _group(n) for n in names
    )
    options = dict(varying=values.varying, labels=values.labels or names, seed=values.seed)
    comparison = compare(first, second, values.quantity, **options)
    comparison.notes.extend(notes)
    print(json.dumps(comparison.summary()) if values.json else comparison, flush=True)
    if values.plot:
        with figures.saved_figure(values.plot, groups.SIZE) as figure:
            comparison.plot(figure.subplots())
        tell(f"saved the plot as {values.plot}")
    return 0
