"""FASTA: sequences of letters under `>` headers."""

import re
from pathlib import Path

from corrdim_jax import files
from corrdim_jax.errors import InputError

SUFFIXES = {".fa", ".fasta", ".fna", ".faa", ".ffn", ".fas"}
_HEADER = re.compile(r"^>", re.M)
_NOT_SEQUENCE = re.compile(r"^[>;].*", re.M)
_FOREIGN = re.compile(r"[^A-Za-z*.\-\s]")
# Prose can begin with a quotation mark of ">", but has spaces between its words.
_OPENING = re.compile(r"\s*(?:[>;].*\n\s*)+[A-Za-z*\-]{10,}[ \t]*(?:\n|\Z)")


def is_fasta(text: str, path: files.PathLike) -> bool:
    named = Path(str(path).lower().removesuffix(".gz")).suffix in SUFFIXES
    return named or _OPENING.match(text, 0, 1 << 16) is not None


def parse_fasta(text: str, path: files.PathLike) -> tuple[str, int]:
    """The letters of all records, end to end and in upper case, and the number of records."""
    body = _NOT_SEQUENCE.sub("", text)
    if foreign := _FOREIGN.search(body):
        line = body.count("\n", 0, foreign.start()) + 1
        raise InputError(
            f"{path}, line {line}: {foreign.group()!r} is not a letter of a FASTA sequence. Remove "
            "it, or begin the line with > if it is a header."
        )
    return "".join(body.split()).upper(), len(_HEADER.findall(text))
