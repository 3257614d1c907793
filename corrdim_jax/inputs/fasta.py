"""FASTA: sequences of letters under `>` headers."""

import re
from pathlib import Path

from corrdim_jax import files
from corrdim_jax.errors import InputError

SUFFIXES = {".fa", ".fasta", ".fna", ".faa", ".ffn", ".fas"}
_HEADER = re.compile(r"^>", re.M)
_NOT_SEQUENCE = re.compile(r"^[>;].*", re.M)
_FOREIGN = re.compile(r"[^A-Za-z*.\-\s]")
_OPENING = re.compile(r"\s*(?:[>;].*\n\s*)+[A-Za-z*\-]{10,}[ \t]*(?:\n|\Z)")
_TWO_WORDS = re.compile(r"^(?![>;]).*[A-Za-z,.] [A-Za-z]", re.M)


def is_fasta(text: str, path: files.PathLike) -> bool:
    named = Path(str(path).lower().removesuffix(".gz")).suffix in SUFFIXES
    # Prose can begin with a quotation under ">", but has spaces between its words.
    head = text[: 1 << 16]
    return named or bool(_OPENING.match(head) and not _TWO_WORDS.search(head))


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
