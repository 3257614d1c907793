"""A study's table and figure, joined from the part that each of its shards leaves."""

import csv
import hashlib
import io
import itertools
import json
import re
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
_MONTH = "(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*"
# Unless an apostrophe comes first, a spreadsheet runs these, or turns them into numbers, dates or
# truth values. A plain whole number still looks as it did.
_NOT_TEXT = re.compile(
    r"[=+\-@\t\r\n']|(?!(0|[1-9]\d{0,9})$)[\d.$(][\d.,:/e+\-% )]*$|(true|false)$"
    rf"|\d+[- ]?{_MONTH}[- ]?\d*$|{_MONTH}[- ]?\d+$",
    re.I,
)


def record(entry: Entry, place: int, model: str | None, revision: Any) -> dict[str, Any]:
    """An entry as plain values. `place` is its order in the whole study."""
    summary = entry.held.summary() if entry.held else {"settings": {"model": model}}
    asked = (
        {"label": model}
        if revision is None
        else {"revision": str(revision), "label": f"{model} @ {revision}"}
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
    folder: Path, study: str, shard: tuple[int, int], records: list[dict[str, Any]]
) -> None:
    """Writes the table and the figure, once every shard of `study` has left its records."""
    if shard[1] > 1:
        key = hashlib.sha256(repr((FORMAT_VERSION, study, shard[1])).encode()).hexdigest()[:20]
        with files.writing(folder / PARTS / f"{key}-{shard[0]}") as file:
            file.write(json.dumps(records).encode())
        parts = [json.loads(path.read_bytes()) for path in (folder / PARTS).glob(f"{key}-*")]
        records = sorted(itertools.chain(*parts), key=lambda record: record["place"])
        if len(parts) < shard[1] or _mixes_revisions(records):
            return
    # A study that measured nothing must not take the place of one that did.
    if measured := [record for record in records if "slope" in record]:
        _write_table(folder / TABLE, records)
        _draw(folder / FIGURE, measured)


def _mixes_revisions(records: list[dict[str, Any]]) -> bool:
    """Whether some part is from before a model changed, and its shard has yet to run again."""
    seen = {(r["label"], r["settings"]["revision"]) for r in records if r["label"] and "slope" in r}
    return len(seen) > len(dict(seen))


def _cell(value: Any) -> Any:
    if isinstance(value, list | dict):
        return json.dumps(value, ensure_ascii=False)
    return f"'{value}" if isinstance(value, str) and _NOT_TEXT.match(value) else value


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
    from corrdim_jax.plots.studies import save_summary

    save_summary(path, records)
