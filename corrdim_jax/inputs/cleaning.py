"""Optional steps that take out what is not the author's text."""

import itertools
import re
from collections.abc import Callable, Iterable

from corrdim_jax.errors import one_of

_GUTENBERG_START = re.compile(
    r"^\*{3} ?START OF TH(?:E|IS) PROJECT GUTENBERG[^*]{0,400}\*{3}|^\*END\*.*SMALL PRINT.*", re.M
)
_GUTENBERG_END = re.compile(
    r"^(?:\*{3} ?END OF TH(?:E|IS) |End of (?:[Tt]he |this )?)(?i:PROJECT GUTENBERG)", re.M
)
_GUTENBERG_CREDIT = re.compile(
    r"\A\s*(?:Produced|E-?text prepared|Transcribed) by(?:.+\n){1,6}\n", re.I
)
_AOZORA_MARK = re.compile(r"［＃|《[ぁ-ゖァ-ヺー]+》|青空文庫作成ファイル")
_AOZORA_LEGEND = re.compile(
    r"^-{10,}\n\s*【テキスト中に現れる記号について】.*?^-{10,}\n", re.M | re.S
)
_AOZORA_COLOPHON = re.compile(
    r"^底本：.*?(?:^このファイルは、[^\n]*青空文庫[^\n]*|\Z)", re.M | re.S
)
_AOZORA_MARKUP = re.compile(r"※?［＃(?:[^［］\n]|［[^［］\n]*］)*］|《[^《》\n]*》|｜")
_UNSPACED = re.compile(r"[\u3000-\u30ff\u3400-\u9fff\uf900-\ufaff\uff00-\uffef]")
WIDEST_WRAP = 160


def _gutenberg(text: str) -> str:
    """Drops Project Gutenberg's header, credit and licence, from each book of the text."""
    if not (_GUTENBERG_START.search(text) or _GUTENBERG_END.search(text)):
        return text
    books = _GUTENBERG_START.split(text)[1:] or [text]
    bodies = (_GUTENBERG_END.split(book, maxsplit=1)[0] for book in books)
    return "\n\n".join(_GUTENBERG_CREDIT.sub("", body).strip("\n") for body in bodies) + "\n"


def _aozora(text: str) -> str:
    """Drops Aozora Bunko's ruby, notes, legend and colophon."""
    if not _AOZORA_MARK.search(text):  # In Chinese, 《》 is real punctuation.
        return text
    body = _AOZORA_COLOPHON.sub("", _AOZORA_LEGEND.sub("", text))
    return _AOZORA_MARKUP.sub("", body).rstrip("\n") + "\n"


def _spaces(text: str) -> str:
    """Makes no-break spaces plain, and drops the white space that ends lines and the text."""
    lines = text.replace("\xa0", " ").rstrip().split("\n")
    return "".join(line.rstrip(" \t") + "\n" for line in lines)


def _has_unseen_spaces(text: str) -> bool:
    """Whether there is more than one for every hundred lines."""
    return 100 * sum(map(text.count, ("\xa0", " \n", "\t\n"))) > max(text.count("\n"), 1)


def _unwrap(text: str) -> str:
    """Joins each line that is at least half the width of the wrap to the one after it."""
    lines = text.split("\n")
    widths = sorted(len(line) for line in lines if line.strip())
    width = widths[len(widths) * 9 // 10] if widths else 0
    if width > WIDEST_WRAP:  # Each line is a paragraph already.
        return text
    parts = [lines[0]]
    for previous, line in itertools.pairwise(lines):
        starts_paragraph = not line.strip() or line.startswith("\u3000")
        if starts_paragraph or not previous.strip() or 2 * len(previous) < width:
            parts += ["\n", line]
        else:
            parts[-1], line = parts[-1].rstrip(), line.lstrip()
            parts += ["" if _UNSPACED.search(parts[-1][-1] + line[0]) else " ", line]
    return "".join(parts)


STEPS: dict[str, Callable[[str], str]] = {
    "gutenberg": _gutenberg,
    "aozora": _aozora,
    "spaces": _spaces,
    "unwrap": _unwrap,
}
_MARKS: dict[str, tuple[str, list[Callable[[str], object]]]] = {
    "gutenberg": (
        "Project Gutenberg's header or licence",
        [_GUTENBERG_START.search, _GUTENBERG_END.search],
    ),
    "aozora": ("Aozora Bunko's ruby or notes", [_AOZORA_MARK.search]),
    "spaces": ("no-break spaces, or spaces at the ends of lines", [_has_unseen_spaces]),
}


def checked_steps(steps: str | Iterable[str]) -> list[str]:
    """The steps in the order that they run in, which is fixed: unwrapping would hide the marks."""
    names = steps.split(",") if isinstance(steps, str) else steps
    chosen = {one_of("clean", name, STEPS) for name in names}
    return [name for name in STEPS if name in chosen]


def clean(text: str, steps: list[str]) -> tuple[str, list[str]]:
    """The cleaned text, with notes on marks that were left and on steps that found nothing."""
    notes = [
        f"The text has {what}, and was measured as it is. --clean={name} removes that."
        for name, (what, marks) in _MARKS.items()
        if name not in steps and any(mark(text) for mark in marks)
    ]
    for name in steps:
        before, text = text, STEPS[name](text)
        if text == before:
            notes.append(f"The cleaning step {name} found nothing to change.")
    return text, notes
