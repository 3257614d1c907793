import gzip
import hashlib
import io
import tracemalloc
import unicodedata
import zipfile

import numpy as np
import pytest

import corrdim_jax as cd
from corrdim_jax import limits
from tests.samples import PROSE

JAPANESE = "朝早く、港から小さな船が出ていった。彼女は窓を開けて、しばらく海を見ていた。\n" * 8
CHINESE = "清晨，一条小船离开了港口。她打开窗户，望着大海，想起了很多年以前的事情。\n" * 8
UNICODE = ["utf-8", "utf-8-sig", "utf-16", "utf-32"]


@pytest.fixture
def saved(tmp_path):
    def save(data, name="book.txt"):
        (tmp_path / name).write_bytes(data)
        return tmp_path / name

    return save


@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize(
    ("text", "encodings"),
    [
        (PROSE, [*UNICODE, "utf-16-le", "utf-16-be", "latin-1", "cp1252"]),
        (PROSE + "“It costs €5 — no more,” she said.\n", [*UNICODE, "cp1252"]),
        (JAPANESE, [*UNICODE, "shift_jis"]),
        (CHINESE, [*UNICODE, "gb18030"]),
    ],
    ids=["latin", "windows", "japanese", "chinese"],
)
def test_every_way_of_saving_reads_the_same(saved, text, encodings, line_end):
    for encoding in encodings:
        assert cd.read_text(saved(text.replace("\n", line_end).encode(encoding))) == text, encoding


def test_one_text_gives_identical_rows(saved, tiny):
    expected = cd.trajectory(tiny, PROSE, context=128).probs
    for data in (
        PROSE.replace("\n", "\r\n").encode("latin-1"),
        unicodedata.normalize("NFD", PROSE).encode("utf-16"),
        gzip.compress(PROSE.encode("utf-8-sig")),
    ):
        rows = cd.trajectory(tiny, cd.read_text(saved(data)), context=128)
        assert np.array_equal(rows.probs, expected)
        assert rows.source["sha256"] == hashlib.sha256(data).hexdigest()


def test_an_accent_far_into_a_file(saved):
    text = "Plain words, and nothing but plain words.\n" * 20_000 + "A café.\n"
    for encoding in ("utf-8", "latin-1"):
        assert cd.read_text(saved(text.encode(encoding))) == text


def test_the_encoding_can_be_overruled_and_is_recorded(saved):
    path = saved("Un café.".encode())
    assert cd.read_text(path).source["encoding"] == "utf-8"
    text = cd.read_text(path, encoding="Latin-1")
    assert (text, text.source["encoding"]) == ("Un cafÃ©.", "iso8859-1")
    assert cd.read_text(saved(JAPANESE.encode("utf-16-le")), "utf-16-le") == JAPANESE
    with pytest.raises(cd.InputError, match="not valid ascii"):
        cd.read_text(saved(PROSE.encode()), encoding="ascii")
    for name in ("klingon", "base64"):
        with pytest.raises(cd.InputError, match=f"encoding='{name}' is unknown"):
            cd.read_text(path, encoding=name)


def word_file():
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w") as archive:
        archive.writestr("[Content_Types].xml", "<Types/>")
        archive.writestr("word/document.xml", PROSE)
    return data.getvalue()


@pytest.mark.parametrize("encoding", [None, "latin-1"])
@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"%PDF-1.7\n" + PROSE.encode(), "a PDF.*plain text"),
        (word_file(), "a Word file"),
        (b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1" + bytes(500), "a Word or Excel file"),
        (b"{\\rtf1\\ansi Some words.}", "RTF"),
        (b"\x89PNG\r\n\x1a\n" + bytes(50), "png"),
        (np.random.default_rng(0).bytes(5000), "binary data"),
        (gzip.compress(PROSE.encode())[:-30], "cut off"),
        (b"", "empty"),
        (b" \r\n\r\n", "empty"),
    ],
    ids=lambda x: x if isinstance(x, str) else "",
)
def test_what_is_not_text_is_refused(saved, data, cause, encoding):
    with pytest.raises(cd.InputError, match=f"book.txt.*{cause}"):
        cd.read_text(saved(data), encoding)


def test_an_unclear_encoding_is_not_guessed(saved):
    with pytest.raises(cd.InputError, match="unclear"):
        cd.read_text(saved((PROSE * 5).encode() + PROSE.encode("latin-1")))
    for text in (PROSE, PROSE[150:] + "It’s a café."):
        with pytest.raises(cd.InputError, match="unclear"):
            cd.read_text(saved(text.encode("gb18030")))
        assert cd.read_text(saved(text.encode("gb18030")), "gb18030") == text


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "shift_jis"])
@pytest.mark.parametrize("head", [400, 401, 402])
def test_a_head_may_end_inside_a_character(saved, encoding, head):
    text = cd.read_text(saved(JAPANESE.encode(encoding)), head_bytes=head)
    assert not text.complete and len(text) > 100 and JAPANESE.startswith(text)


def test_a_huge_text_is_read_only_as_far_as_needed(saved, monkeypatch):
    path = saved(gzip.compress(PROSE.encode() * 2000) * 1000, "huge.txt.gz")
    cd.read_text(path, head_bytes=100)
    tracemalloc.start()
    assert cd.read_text(path, head_bytes=10**5).startswith(PROSE)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 10**7
    monkeypatch.setattr(limits, "MOST_TEXT_BYTES", 2**20)
    with pytest.raises(cd.InputError, match="more than 1 MiB"):
        cd.read_text(path)


def test_a_head_with_too_few_tokens_is_not_measured_as_the_whole(saved, tiny):
    with pytest.raises(cd.InputError, match="head of the file"):
        cd.trajectory(tiny, cd.read_text(saved(PROSE.encode()), head_bytes=300), context=128)


def test_fasta(saved):
    text = cd.read_text(saved(b">one, a gene\r\nacgtACGTnn\r\nGG\r\n\r\n;remark\r\n>two\r\nttaa"))
    assert (text, text.source["fasta_records"]) == ("ACGTACGTNNGGTTAA", 2)
    assert cd.read_text(saved(b">short\nac gt\n", "gene.fa")) == "ACGT"
    with pytest.raises(cd.InputError, match="line 3: '1'"):
        cd.read_text(saved(b">one\nACGTACGTACGT\n1 ACGT\n"))
    with pytest.raises(cd.InputError, match="empty"):
        cd.read_text(saved(b">only a header\n", "gene.fa"))


def test_a_quotation_is_not_fasta(saved):
    assert cd.read_text(saved(("> A motto.\n\nIntroduction\n" + PROSE).encode())).startswith(
        "> A motto."
    )


@pytest.mark.parametrize(
    ("file", "encoding"),
    [
        ("don-quixote.txt", "ascii"),
        ("man-who-laughs.txt", "ascii"),
        ("modern-philosophy-latin1.txt", "latin-1"),
        ("buddenbrooks-latin1.txt", "latin-1"),
        ("moby-dick.txt", "utf-8-sig"),
        ("red-chamber.txt", "utf-8"),
        ("kokoro-shiftjis.txt", "cp932"),
    ],
)
def test_real_books(shared, file, encoding):
    path = shared / "texts" / file
    expected = unicodedata.normalize("NFC", path.read_text(encoding))
    assert hash(cd.read_text(path)) == hash(expected)  # A diff of two books would take minutes.
    cleaned = cd.read_text(path, clean="gutenberg,aozora")
    assert len(cleaned) > 0.8 * len(expected)
    assert not any(
        mark in cleaned for mark in ("PROJECT GUTENBERG", "Gutenberg-tm", "［＃", "底本：")
    )
    assert ("《" in cleaned) == (file == "red-chamber.txt")


def test_a_real_genome(shared):
    genome = cd.read_text(shared / "texts" / "lambda-phage.fa")
    assert len(genome) == 48_502 and set(genome) == set("ACGT")
