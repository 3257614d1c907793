"""Points in CSV and its relatives, as programs and spreadsheets save them."""

import codecs
import csv
import io
import itertools
import re
from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from corrdim_jax import files, limits
from corrdim_jax.errors import InputError
from corrdim_jax.inputs import encodings
from corrdim_jax.inputs.points import rows_per_block
from corrdim_jax.inputs.table_layout import Dialect, Layout, dialect_of, layout_of

HEAD_BYTES = 1 << 20
SAMPLE_LINES = 60
LONGEST_LINE = 32 * limits.MOST_COLUMNS
# Tokens such as ##ing, and a spreadsheet's errors such as #N/A, begin as a comment does.
_COMMENT = re.compile(r"\s*#(?:#* |(?!N/A|[A-Z]+[!?])\D*$)")
_Line = tuple[int, str]


def _lines(path: files.PathLike, encoding: str | None) -> Iterator[_Line]:
    """The numbered lines that are neither empty nor comments."""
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
                if line.strip(' \t,;|"\x1a\xa0') and not _COMMENT.match(line):
                    yield number, line
            data = file.read(HEAD_BYTES)


def _parse(
    lines: Iterable[_Line], dialect: Dialect, layout: Layout, path: files.PathLike
) -> Iterator[np.ndarray]:
    takes_all, least = layout.picks == list(range(layout.width)), max(layout.picks) + 1
    for number, line in lines:
        cells = dialect.cells(line)
        if not least <= len(cells) <= layout.width:
            raise InputError(
                f"{path}, line {number}: it has {len(cells):,} cells, and the others have "
                f"{layout.width:,}. Mend or remove the line; the file may be cut off."
            )
        for i in layout.words:
            if dialect.numeric_cells(cells[i : i + 1]):
                raise InputError(
                    f"{path}, line {number}: column {i + 1} has a number here, and none above. "
                    "Choose the coordinates with --columns."
                )
        cells = cells if takes_all else [cells[i] for i in layout.picks]
        if (row := dialect.numbers(cells)) is None:
            cell = next(cell for cell in cells if dialect.numbers([cell]) is None)
            raise InputError(
                f"{path}, line {number}: {cell[:40]!r} is not a number. Mend or remove the line, "
                "or choose the numeric columns with --columns."
            )
        yield row


def _refuse_clocks(block: np.ndarray, layout: Layout, path: files.PathLike) -> None:
    """A time or a row number, taken for a coordinate, would add 1 to the dimension."""
    if len(block) < 50 or block.shape[1] == 1:
        return
    for i in np.flatnonzero((block[1:] > block[:-1]).all(axis=0)):
        if np.corrcoef(block[:, i], np.arange(len(block)))[0, 1] > 0.99:
            raise InputError(
                f"{path}: column {layout.picks[i] + 1} rises steadily, so it may be a time or a "
                "row number and not a coordinate. Name the coordinates with --columns."
            )


def table_blocks(
    path: files.PathLike, encoding: str | None = None, columns: Sequence[str] = ()
) -> Iterator[np.ndarray]:
    """The rows of a table of numbers, a block at a time. `columns` are names, or count from 1."""
    lines = _lines(path, encoding)
    sample = list(itertools.islice(lines, SAMPLE_LINES))
    if not sample:
        raise InputError(f"{path} is empty: it has no rows to measure. Check the file.")
    try:
        texts = [line for _, line in sample]
        dialect = dialect_of(texts, path)
        layout = layout_of(texts, dialect, columns, path)
        rows = _parse(itertools.chain(sample[layout.first_line :], lines), dialect, layout, path)
        # Each row is a Python object until its block is whole.
        step = min(rows_per_block(layout.width), 1 << 14)
        blocks = map(np.stack, iter(lambda: list(itertools.islice(rows, step)), []))
        for i, block in enumerate(blocks):
            if i == 0 and not columns:
                _refuse_clocks(block, layout, path)
            yield block
    except csv.Error as error:
        raise InputError(f"{path} cannot be read as CSV ({error}). Save it again.") from error
