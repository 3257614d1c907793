"""From a file's bytes to its characters."""

import codecs
import contextlib
import gzip
import mimetypes
import re
import sys
from collections.abc import Iterator
from typing import IO, Any

import chardet

from corrdim_jax import files
from corrdim_jax.errors import InputError

STANDARD_INPUT = "-"
EXPORT = "Give the text itself: unpack it, or export it as plain text."
EXPORT_ROWS = (
    "Nothing is unpickled, so save the rows as .npy, .npz, .safetensors or CSV. From PyTorch: "
    "np.save(FILE, rows.float().cpu())."
)
# Formats that chardet takes for text, or does not name.
SIGNATURES = {
    b"{\\rtf": "an RTF document",
    b"\xd0\xcf\x11\xe0": "a Word or Excel file of the old binary kind",
    b"\x93NUMPY": "a NumPy array (which is read only from an unpacked file)",
    b'{"format":"corrdim-jax result"': "a stored result",
    **{bytes([0x80, protocol]): "a Python pickle" for protocol in range(2, 6)},
}
DOCUMENTS = {
    "pdf": "a PDF",
    "wordprocessingml": "a Word file",
    "spreadsheetml": "an Excel file",
    "/zip": "a zip archive, such as an .epub or what torch.save writes",
    "octet-stream": "binary data",
}
# Quotation marks and accents in UTF-8 or GB18030, which a Windows code page would turn to rubbish.
GARBLED = re.compile(
    rb"\xe2\x80[\x93-\xa6]|[a-z](?:\xc3[\xa0-\xbc]|\xa8[\xa1-\xba]|\xa1[\xaa\xaf\xb1])"
)
LEAST_CONFIDENCE = 0.1


@contextlib.contextmanager
def open_unpacked(path: files.PathLike) -> Iterator[IO[bytes]]:
    """The bytes of a file or of standard input ("-"), unpacked as they are read if gzipped."""
    with files.reading(path), contextlib.ExitStack() as stack:
        file: Any = sys.stdin.buffer if path == STANDARD_INPUT else None
        file = file or stack.enter_context(open(path, "rb"))
        if file.peek(2).startswith(b"\x1f\x8b"):
            file = stack.enter_context(gzip.open(file))
        yield file


def checked_encoding(name: str) -> str:
    """Python's own name for an encoding."""
    try:
        "".encode(name), b"\0\0\0\0".decode(name)
        return codecs.lookup(name).name
    except (LookupError, ValueError) as error:
        raise InputError(
            f"encoding={name!r} is unknown. Give a name such as utf-8, cp1252 or shift_jis."
        ) from error


def encoding_of(
    head: bytes, path: files.PathLike, given: str | None, numbers_only: bool = False
) -> str:
    """The encoding to read a file in. Refuses data that are not text.

    With `numbers_only`, a doubtful guess will do: digits are the same in all the candidates.
    """
    # Among the encodings of every era, one rare accent is enough to mislead chardet.
    found = chardet.detect(
        head,
        max_bytes=len(head) + 1,
        encoding_era=chardet.EncodingEra.MODERN_WEB,
        prefer_superset=True,
        compat_names=False,
    )
    mime = found["mime_type"] or ""
    kind = next((name for start, name in SIGNATURES.items() if head.startswith(start)), None)
    # UTF-16 with no mark can look like binary data of no known format.
    may_be_text = mime.endswith("octet-stream") and (given or "").startswith(("utf-16", "utf-32"))
    if kind is None and found["encoding"] is None and not may_be_text:
        kind = next((name for part, name in DOCUMENTS.items() if part in mime), None)
        kind = kind or f"a {mimetypes.guess_extension(mime) or 'binary'} file ({mime})"
    if kind:
        raise InputError(
            f"{path} is {kind}, not plain text. {EXPORT_ROWS if numbers_only else EXPORT}"
        )
    encoding = given or checked_encoding(str(found["encoding"]))
    if given or numbers_only:
        return encoding
    # A Western text with few accents is read rightly, though with little confidence.
    doubted = encoding != "cp1252" and found["confidence"] < LEAST_CONFIDENCE
    if doubted or (encoding.startswith("cp125") and GARBLED.search(head)):
        raise InputError(
            f"The encoding of {path} is unclear: the best guess, {encoding}, may garble it, or it "
            "mixes two. Set encoding, or save it again as UTF-8."
        )
    return encoding


def decode(data: bytes, encoding: str, path: files.PathLike, final: bool) -> str:
    """Unless `final`, the data may end in the middle of a character."""
    try:
        return codecs.getincrementaldecoder(encoding)().decode(data, final)
    except UnicodeError as error:
        raise InputError(
            f"{path} is not valid {encoding} ({error}). If it is not cut off or damaged, set "
            "encoding to the one that it was saved in."
        ) from error
