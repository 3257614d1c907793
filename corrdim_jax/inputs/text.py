"""A text in its one standard form, and where it came from."""

import unicodedata
from typing import Any

MOST_LETTERS_A_WORD = 15


class Text(str):
    """A string that was read from a file. A measurement records its `source` and `notes`.

    It is not `complete` if it is only the head of a longer file.
    """

    source: dict[str, Any]
    notes: list[str]
    complete: bool


def normalise(text: str) -> str:
    """No byte-order mark, LF line ends, and composed accents. Each of them changes the tokens."""
    text = text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n")
    return unicodedata.normalize("NFC", text)


def has_words(text: str) -> bool:
    """Whether spaces divide a text into words, as they do not in Chinese or in a genome."""
    head = text[:100_000]
    return len("".join(head.split())) < MOST_LETTERS_A_WORD * len(head.split())
