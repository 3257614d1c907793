"""Text files, as people save them."""

import hashlib
import os
from collections.abc import Iterable
from typing import Any

from corrdim_jax import files, limits
from corrdim_jax.errors import InputError
from corrdim_jax.inputs import cleaning, encodings, fasta
from corrdim_jax.inputs.text import Text, normalise


def read_text(
    path: files.PathLike,
    encoding: str | None = None,
    clean: str | Iterable[str] = (),
    *,
    head_bytes: int | None = None,
) -> Text:
    """Reads text or FASTA, plain or gzipped, in any common encoding. "-" is standard input.

    Args:
        path: The file.
        encoding: Overrules the encoding that is detected.
        clean: Any of the steps "gutenberg", "aozora", "spaces" and "unwrap".
        head_bytes: Reads no more than this, once unpacked, however long the file is.
    """
    steps = cleaning.checked_steps(clean)
    encoding = encodings.checked_encoding(encoding) if encoding else None
    most = min(head_bytes or limits.MOST_TEXT_BYTES, limits.MOST_TEXT_BYTES)
    with encodings.open_unpacked(path) as file:
        data = file.read(most)
        complete = not file.read(1)
    if not complete and most == limits.MOST_TEXT_BYTES:
        raise InputError(
            f"{path} holds more than {most >> 20} MiB of text, the most that is read at once. "
            "Lower tokens and skip, so that only its head is needed, or split it."
        )
    encoding = encodings.encoding_of(data, path, encoding)
    content = normalise(encodings.decode(data, encoding, path, final=complete))
    sha256 = files.sha256_of(path) if os.path.isfile(path) else hashlib.sha256(data).hexdigest()
    source: dict[str, Any] = dict(
        file=os.fspath(path), sha256=sha256, encoding=encoding, clean=steps
    )

    notes = []
    if fasta.is_fasta(content, path):
        content, records = fasta.parse_fasta(content, path)
        source["fasta_records"] = records
        if records > 1:
            notes.append(f"The {records:,} FASTA records were joined end to end.")
    content, cleaning_notes = cleaning.clean(content, steps)
    if not content or content.isspace():
        raise InputError(f"{path} is empty: it has no text to measure. Check the file.")
    text = Text(content)
    text.source, text.notes, text.complete = source, notes + cleaning_notes, complete
    return text
