"""How a table of numbers is laid out, from its first lines."""

import csv
import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from corrdim_jax import files
from corrdim_jax.errors import InputError

CELLS_SAMPLED = 50
LINES_OF_TITLES = 20
_ROW_LABEL = re.compile(r"|index|unnamed: \d+", re.I)
_MISSING = re.compile(r"\W*(?:n/?a|null|none)\W*", re.I)
_HAS_A_VALUE = re.compile(r"\d|^\W*(?:nan|inf)\W*$", re.I)
_THOUSANDS_OR_DECIMAL = re.compile(r"-?[1-9]\d{0,2},\d{3}")
_ONE_COMMA = re.compile(r"\s*-?\d+,(\d+)\s*")


class Dialect(NamedTuple):
    delimiter: str | None  # None is any white space.
    decimal: str

    def cells(self, line: str) -> list[str]:
        """The cells of a line, without the empty ones that end it."""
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

    def numeric_cells(self, cells: list[str]) -> list[str]:
        return [cell for cell in cells[:CELLS_SAMPLED] if self.numbers([cell]) is not None]


_DIALECTS = [Dialect(mark, decimal) for decimal in ".," for mark in (",", ";", "\t", "|", None)]


def dialect_of(lines: list[str], path: files.PathLike) -> Dialect:
    """The dialect that finds the most digits in numbers."""
    body = lines[len(lines) // 2 :]

    def digits(dialect: Dialect) -> int:
        cells = (cell for line in body for cell in dialect.numeric_cells(dialect.cells(line)))
        return sum(map(str.isdigit, "".join(cells)))

    dialect = max(_DIALECTS, key=digits)
    # 318,48 is two whole numbers or one decimal. A header of one cell, or a leading 0, tells.
    if all(map(_ONE_COMMA.fullmatch, body)):
        matches = [_ONE_COMMA.fullmatch(line) for line in lines]
        first = next(i for i, match in enumerate(matches) if match)
        padded = any(re.match(r"0\d", match[1]) for match in matches if match)
        if padded or (first and "," not in lines[first - 1]):
            dialect = Dialect(";", ",")
    marked = [cell.strip() for line in body for cell in dialect.cells(line) if "," in cell]
    if dialect.decimal == "," and marked and all(map(_THOUSANDS_OR_DECIMAL.fullmatch, marked)):
        raise InputError(
            f"{path}: the comma in {marked[0]} may mark decimals or thousands. Save the numbers "
            "with a decimal point and no grouping."
        )
    return dialect


class Layout(NamedTuple):
    """Rows begin at `first_line` of the sample, and have at most `width` cells.

    `picks` are the columns to read, and `words` those left out for holding no digit so far.
    """

    first_line: int
    width: int
    picks: list[int]
    words: list[int]


def _first_row(rows: list[list[str]], dialect: Dialect, width: int) -> int | None:
    """The first row of values, under any titles and header."""

    def is_text(row: list[str]) -> bool:
        return not dialect.numeric_cells(row) and not all(map(_MISSING.fullmatch, row))

    first = 0
    for i, row in enumerate(rows[:LINES_OF_TITLES]):
        if len(row) >= width and dialect.numeric_cells(row):
            break
        # A title may hold a number, if it is narrower than the table and a header follows it.
        if is_text(row) and (i == first or len(row) >= width - 1):
            first = i + 1
    if not any(map(dialect.numeric_cells, rows[first:])):
        return None
    # Columns may be named by rising whole numbers, after an empty cell for pandas' index.
    names = [cell.strip() for cell in rows[first]]
    numbered = names[names[0] == "" :]
    if (
        not first
        and all(map(str.isdecimal, numbered))
        and np.all(np.diff([*map(int, numbered)]) > 0)
    ):
        whole = all(cell.strip(" -").isdigit() for row in rows[1:] for cell in row)
        return int(names[0] == "" or (not whole and (len(names) > 1 or names == ["0"])))
    return first


def layout_of(
    lines: list[str], dialect: Dialect, columns: Sequence[str], path: files.PathLike
) -> Layout:
    rows = [dialect.cells(line) for line in lines]
    widths = [len(row) for row in rows[len(rows) // 2 :]]
    width = max(widths, key=lambda width: (widths.count(width), width))
    if (first := _first_row(rows, dialect, width)) is None:
        raise InputError(f"{path} has no rows of numbers. For a text, use `corrdim-jax measure`.")
    header = [cell.strip() for cell in rows[first - 1]] if first else []
    if len(header) == width - 1 > 1:  # R leaves the column of row names without a cell.
        header.insert(0, "")
    header = header if len(header) >= width else []
    width = max(width, len(header))

    if columns:
        by_name = all(name in header for name in columns)
        known = header if by_name else [str(i + 1) for i in range(width)]
        if not set(columns) <= set(known) or len(set(columns)) < len(columns):
            raise InputError(
                f"{path} does not have the columns {','.join(columns)}. For --columns, give "
                f"different names from its header, or else numbers from 1 to {width}."
            )
        return Layout(first, width, [known.index(name) for name in columns], [])
    labels = {i for i, name in enumerate(header) if _ROW_LABEL.fullmatch(name)}
    valued = {
        i for row in rows[first:] for i, x in enumerate(row[:width]) if _HAS_A_VALUE.search(x)
    }
    words = set(range(width)) - valued - labels
    return Layout(first, width, sorted(valued - labels or valued), sorted(words))
