import textwrap

import pytest

from corrdim_jax.cli.demo import demo_text
from corrdim_jax.inputs.cleaning import checked_steps, clean

BOOK = """Title: A Tale

*** START OF THE PROJECT GUTENBERG EBOOK A TALE
OF TWO LINES ***

Produced by somebody, and
by somebody else

It began.

Produced by magic, it ended.

End of the Project Gutenberg EBook of A Tale

*** END OF THE PROJECT GUTENBERG EBOOK A TALE ***
The licence.
"""
AOZORA = """題
--------------------
【テキスト中に現れる記号について】
《》：ルビ
--------------------
［＃２字下げ］朝の｜港町《みなとまち》で※［＃「［記号］の説明」］船を見た。

底本：ある本
"""


def test_gutenberg():
    assert clean(BOOK, ["gutenberg"]) == ("It began.\n\nProduced by magic, it ended.\n", [])


def test_aozora():
    assert clean(AOZORA, ["aozora"]) == ("題\n朝の港町で船を見た。\n", [])


def test_each_of_several_books_is_kept():
    assert clean(BOOK * 2, ["gutenberg"])[0].count("It began.") == 2
    colophon = "このファイルは、青空文庫で作られました。\n"
    assert clean((AOZORA + colophon) * 2, ["aozora"])[0].count("港町") == 2
    unspaced = BOOK.replace("\n\n", "\n").replace("It began.\n", "It began.\n" * 9)
    assert clean(unspaced, ["gutenberg"])[0].count("It began.") == 9


def test_spaces():
    assert clean("One\xa0two \t\n  three\n \n\n", ["spaces"]) == ("One two\n  three\n", [])


def test_chinese_titles_are_not_ruby():
    assert clean("他讀了《石頭記》。", []) == ("他讀了《石頭記》。", [])
    text, notes = clean("他讀了《石頭記》。", ["aozora"])
    assert text == "他讀了《石頭記》。" and "found nothing" in notes[0]


@pytest.mark.parametrize(
    ("text", "step"), [(BOOK, "gutenberg"), (AOZORA, "aozora"), ("One \n", "spaces")]
)
def test_by_default_marks_are_left_and_noted(text, step):
    left, notes = clean(text, [])
    assert left == text and len(notes) == 1 and f"--clean={step}" in notes[0]


@pytest.mark.parametrize("width", [40, 70, 120])
def test_unwrap_undoes_wrapping(width):
    paragraphs = demo_text().strip().split("\n\n")
    wrapped = "\n\n".join(textwrap.fill(p, width, break_on_hyphens=False) for p in paragraphs)
    assert clean(wrapped, ["unwrap"])[0] == demo_text().strip()


def test_unwrap_leaves_paragraphs_and_headings_and_adds_no_space_in_chinese():
    paragraphs = demo_text().replace("\n\n", "\n")
    assert clean(paragraphs, ["unwrap"])[0] == paragraphs
    assert clean("ONE\nA long line of the\ntext.", ["unwrap"])[0] == "ONE\nA long line of the text."
    assert (
        clean("一條小船離開\n了港口。\n　　她來了。", ["unwrap"])[0]
        == "一條小船離開了港口。\n　　她來了。"
    )


def test_steps_run_in_one_order():
    assert checked_steps(["unwrap", "gutenberg", "unwrap"]) == ["gutenberg", "unwrap"]
    with pytest.raises(ValueError, match="clean='html'"):
        checked_steps("html")
