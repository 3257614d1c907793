"""Points in CSV and its relatives, as programs and spreadsheets save them."""

import codecs
import csv
import io
import itertools
import re
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from corrdim_jax import files, limits
from corrdim_jax.errors import InputError
from corrdim_jax.inputs import encodings
from corrdim_jax.inputs.points import rows_per_block

HEAD_BYTES = 1 << 20
SAMPLE_LINES = 40
LONGEST_LINE = 32 * limits.MOST_COLUMNS
ROW_LABELS = ("", "index", "unnamed: 0")
# A spreadsheet's errors, such as #N/A and #DIV/0!, begin with the same mark as a comment.
_COMMENT = re.compile(r"\s*#(?!N/A|[A-Z/0]+[!?]|#*[,;\t])")
_NUMERIC = re.compile(r"\d|^\W*(?:nan|inf)\W*$", re.I)
_THOUSANDS_OR_DECIMAL = re.compile(r"-?[1-9]\d{0,2},\d{3}")


class _Dialect(NamedTuple):
    delimiter: str | None  # None is any white space.
    decimal: str

    def cells(self, line: str) -> list[str]:
        if self.delimiter is not None and '"' in line:
            cells = next(csv.reader([line], delimiter=self.delimiter, skipinitialspace=True))
        else:
            cells = line.split(self.delimiter)
        while cells and not cells[-1].strip():
            cells.pop()
        return cells

    def numbers(self, cells: list[str]) -> np.ndarray | None:
        if self.decimal != ".":
            if any("." in cell for cell in cells):
                return None
            cells = [cell.replace(self.decimal, ".") for cell in cells]
        try:
            return np.array(cells, np.float64)
        except ValueError:
            return None


_DIALECTS = [_Dialect(mark, decimal) for decimal in ".," for mark in (",", ";", "\t", "|", None)]
_Line = tuple[int, str]


def _lines(path: files.PathLike, encoding: str | None) -> Iterator[_Line]:
    """The numbered lines that are neither blank nor comments."""
    with encodings.open_unpacked(path) as file:
        data = file.read(HEAD_BYTES)
        encoding = encodings.encoding_of(data, path, encoding, numbers_only=True)
        # Past the head, a byte that does not decode is reported as a cell that is not a number.
        decoder = codecs.getincrementaldecoder(encoding)("replace")
        newlines = io.IncrementalNewlineDecoder(decoder, translate=True)
        rest, number = "", 0
        while data or rest:
            text = newlines.decode(data, final=not data).replace("\ufeff", "").replace("−", "-")
            *whole, rest = (rest + text + ("" if data else "\n")).split("\n")
            if len(rest) > LONGEST_LINE:
                raise InputError(f"{path} has a line too long to be one point. Check its lines.")
            for line in whole:
                number += 1
                if line.strip(' \t,;|"\x1a') and not _COMMENT.match(line):
                    yield number, line
            data = file.read(HEAD_BYTES)


def _dialect_of(sample: list[_Line], path: files.PathLike) -> _Dialect:
    """The dialect in which the most cells are numbers, and the fewest are not."""

    def score(dialect: _Dialect) -> int:
        cells = [cell for _, line in sample for cell in dialect.cells(line)[:20]]
        return sum(-2 if dialect.numbers([cell]) is None else 1 for cell in cells if cell.strip())

    def numeric_ends(dialect: _Dialect) -> int:
        rows = (dialect.cells(line) for _, line in sample)
        return sum(dialect.numbers(row[1:][-2:] or row) is not None for row in rows)

    dialect = max(_DIALECTS, key=lambda dialect: (numeric_ends(dialect), score(dialect)))
    marked = [c.strip() for _, line in sample[1:] for c in dialect.cells(line) if "," in c]
    if dialect.decimal == "," and marked and all(map(_THOUSANDS_OR_DECIMAL.fullmatch, marked)):
        raise InputError(
            f"{path}: the comma in {marked[0]} may mark decimals or thousands. Save the numbers "
            "with a decimal point and no grouping."
        )
    return dialect


class _Layout(NamedTuple):
    first_line: int
    width: int
    picks: list[int]
    words: list[int]  # Columns that are left out for holding no digit, so far.


def _layout_of(
    sample: list[_Line], dialect: _Dialect, columns: Sequence[str], path: files.PathLike
) -> _Layout:
    """Finds where the numbers begin, under any titles and header, and which columns to read."""
    rows = [dialect.cells(line) for _, line in sample]
    widths = [len(row) for row in rows]
    width = max(set(widths), key=lambda width: (widths.count(width), width))

    def has_numbers(row: list[str]) -> bool:
        return any(dialect.numbers([cell]) is not None for cell in row[:20])

    first = next((i for i, row in enumerate(rows) if has_numbers(row)), None)
    if first is None:
        raise InputError(f"{path} has no rows of numbers. For a text, use `corrdim-jax measure`.")
    # pandas names the columns 0, 1, 2 and so on, after an empty cell if it writes its index.
    names = [cell.strip() for cell in rows[first]]
    numbered = names[names[0] == "" :]
    if numbered == [str(i) for i in range(len(numbered))] and (
        names[0] == "" or not all(c.strip().isdigit() for row in rows[first:] for c in row)
    ):
        first += 1
    header = [cell.strip() for cell in rows[first - 1]] if first else []
    if len(header) == width - 1 > 1:  # R leaves the column of row names without a cell.
        header.insert(0, "")
    header = header if len(header) == width else []

    picks = list(range(bool(header) and header[0].lower() in ROW_LABELS, width))
    body = [row for row in rows[first:] if len(row) == width]
    words = [i for i in picks if not any(_NUMERIC.search(row[i]) for row in body)]
    if columns or len(words) == len(picks):
        words = []
    picks = sorted(set(picks) - set(words))
    if columns:
        known = {str(i + 1): i for i in range(width)} | {name: i for i, name in enumerate(header)}
        if unknown := [name for name in columns if name not in known]:
            raise InputError(
                f"{path} has no column {unknown[0]!r}. For --columns, give names from its header, "
                f"or numbers from 1 to {width}."
            )
        picks = [known[name] for name in columns]
    elif len(picks) > 1 and _is_a_clock(dialect.numbers([row[0] for row in rows[first:]]), picks):
        raise InputError(
            f"{path}: the first column rises in even steps, so it may be a row number or a time "
            "and not a coordinate. Name the coordinates, as in --columns=2,3."
        )
    return _Layout(first, width, picks, words)


def _is_a_clock(first_column: np.ndarray | None, picks: list[int]) -> bool:
    if picks[0] != 0 or first_column is None or len(first_column) < 10:
        return False
    steps = np.diff(first_column)
    return bool(steps[0] > 0 and np.allclose(steps, steps[0], rtol=1e-3, atol=0))


def _parse(
    lines: Iterable[_Line], dialect: _Dialect, layout: _Layout, path: files.PathLike
) -> Iterator[np.ndarray]:
    every = list(range(layout.width))
    for number, line in lines:
        cells = dialect.cells(line)
        if len(cells) != layout.width:
            raise InputError(
                f"{path}, line {number}: it has {len(cells):,} cells, and the others have "
                f"{layout.width:,}. Complete or remove the line; the file may be cut off."
            )
        if mixed := [i + 1 for i in layout.words if dialect.numbers([cells[i]]) is not None]:
            raise InputError(
                f"{path}, line {number}: column {mixed[0]} has a number here, and none above. "
                "Choose the coordinates with --columns."
            )
        if layout.picks != every:
            cells = [cells[i] for i in layout.picks]
        if (row := dialect.numbers(cells)) is None:
            cell = next(cell for cell in cells if dialect.numbers([cell]) is None)
            raise InputError(
                f"{path}, line {number}: {cell[:40]!r} is not a number. Mend or remove the line, "
                "or choose the numeric columns with --columns."
            )
        yield row


def table_blocks(
    path: files.PathLike, encoding: str | None = None, columns: Sequence[str] = ()
) -> Iterator[np.ndarray]:
    """The rows of a table of numbers, a block at a time. `columns` are names, or count from 1."""
    lines = _lines(path, encoding)
    sample = list(itertools.islice(lines, SAMPLE_LINES))
    if not sample:
        raise InputError(f"{path} is empty: it has no rows to measure. Check the file.")
    try:
        dialect = _dialect_of(sample, path)
        layout = _layout_of(sample, dialect, columns, path)
        rows = _parse(itertools.chain(sample[layout.first_line :], lines), dialect, layout, path)
        # Each row is a Python object until its block is whole.
        step = min(rows_per_block(layout.width), 1 << 14)
        while block := list(itertools.islice(rows, step)):
            yield np.stack(block)
    except csv.Error as error:
        raise InputError(f"{path} cannot be read as CSV ({error}). Save it again.") from error
