"""A study's table and figure, joined from the part that each of its shards leaves."""

import collections
import csv
import hashlib
import io
import json
from pathlib import Path
from typing import Any

from corrdim_jax import files
from corrdim_jax.errors import InputError
from corrdim_jax.studies.jobs import Entry

TABLE, FIGURE, PARTS = "study.csv", "study.png", ".shards"
FORMAT_VERSION = 1
_NAMES = ("file", "group", "model", "revision")
_FIT = ("dimension", "low", "high", "slope", "r2", "full_slope", "full_r2")
_ROWS = ("points", "rows", "duplicates", "kept_share", "mean_loss", "mean_entropy")
_WORDS = ("reason", "notes", "error", "result", "sha256", "format_version")
# A spreadsheet runs a cell that begins with one of these, unless an apostrophe comes first.
_NOT_PLAIN = tuple("=+-@\t\r\n'")


def record(entry: Entry, place: int, model: str | None, revision: Any) -> dict[str, Any]:
    """An entry as plain values. `place` is its order in the whole study."""
    summary = entry.held.summary() if entry.held else {"settings": {"model": model}}
    asked = (
        {} if revision is None else {"revision": str(revision), "label": f"{model} @ {revision}"}
    )
    names = dict(
        file=entry.file, group=entry.group, model=model or summary["settings"].get("model")
    )
    stored = {"error": entry.error, "result": entry.path and entry.path.name}
    return {**summary, **names, **asked, **stored, "place": place}


def check_writable(folder: Path) -> None:
    """Refuses to replace a user's own file of the table's or the figure's name."""
    is_ours = files.first_bytes(folder / TABLE).startswith(",".join(_NAMES).encode("utf-8-sig"))
    for path in (folder / TABLE, folder / FIGURE):
        if path.exists() and not is_ours:
            raise InputError(f"The study would overwrite {path}. Move it, or name another output.")


def publish(
    folder: Path, study: Any, shard: tuple[int, int], records: list[dict[str, Any]]
) -> None:
    """Stores a shard's records, and then the table of all shards of `study` that have finished."""
    if shard[1] == 1:
        return _write(folder, records)
    key = hashlib.sha256(repr((FORMAT_VERSION, study, shard[1])).encode()).hexdigest()[:20]
    with files.writing(folder / PARTS / f"{key}-{shard[0]}.part-of-table") as file:
        file.write(json.dumps(records).encode())
    shown = None
    # Another shard may finish meanwhile, and write its table before this one. So look again.
    while (parts := [p.read_bytes() for p in sorted((folder / PARTS).glob(f"{key}-*"))]) != shown:
        joined = sorted((r for part in parts for r in json.loads(part)), key=lambda r: r["place"])
        _write(folder, joined)
        shown = parts


def _write(folder: Path, records: list[dict[str, Any]]) -> None:
    _write_table(folder / TABLE, records)
    _draw(folder / FIGURE, [record for record in records if "slope" in record])


def _cell(value: Any) -> Any:
    if isinstance(value, list | dict):
        return json.dumps(value, ensure_ascii=False)
    return f"'{value}" if isinstance(value, str) and value.startswith(_NOT_PLAIN) else value


def _write_table(path: Path, records: list[dict[str, Any]]) -> None:
    of_settings = dict.fromkeys(name for record in records for name in record["settings"])
    text = io.StringIO()
    columns = list(dict.fromkeys([*_NAMES, *_FIT, *_ROWS, *of_settings, *_WORDS]))
    writer = csv.DictWriter(text, columns, extrasaction="ignore")
    writer.writeheader()
    for record in records:
        row = {**record.get("source", {}), **record["settings"], **record}
        row["low"], row["high"] = record.get("interval", (None, None))
        row |= {"notes": " ".join(record.get("notes", [])), "format_version": FORMAT_VERSION}
        writer.writerow({name: _cell(value) for name, value in row.items()})
    with files.writing(path) as file:
        file.write(text.getvalue().encode("utf-8-sig", "backslashreplace"))  # Excel needs the mark.


def read_table(folder: files.PathLike) -> list[dict[str, str]]:
    """The rows of a study's table, as text."""
    path = Path(folder, TABLE)
    with files.reading(path), path.open(encoding="utf-8-sig", errors="replace", newline="") as file:
        rows = list(csv.DictReader(file, restval=""))
    if any(row.get("format_version") != str(FORMAT_VERSION) for row in rows):
        raise InputError(f"{path} was edited, or is from a newer release. Run the study again.")
    return [{name: str(cell).removeprefix("'") for name, cell in row.items()} for row in rows]


def _draw(path: Path, records: list[dict[str, Any]]) -> None:
    if len(records) < 2:
        path.unlink(missing_ok=True)  # It would show another study.
        return
    from corrdim_jax.plots import figures, groups

    names = [(record["group"], record.get("label", record["model"])) for record in records]
    varying = [i for i in (0, 1) if len({name[i] for name in names}) > 1] or [0]
    columns = collections.defaultdict(list)
    for name, record in zip(names, records, strict=True):
        columns[", ".join(name[i] for i in varying)].append(record)
    size = (min(max(groups.SIZE[0], 1.1 * len(columns)), 100), 8)
    with figures.saved_figure(path, size, layout="constrained") as figure:
        for quantity, ax in zip(("dimension", "full_slope"), figure.subplots(2), strict=True):
            groups.plot_groups(columns, quantity, ax)
