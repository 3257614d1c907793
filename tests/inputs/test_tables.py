import gzip

import numpy as np
import pytest

import corrdim_jax as cd
from corrdim_jax.inputs import tables

ROWS = np.random.default_rng(0).normal(size=(60, 3)).round(5)
LINES = [",".join(map(str, row)) for row in ROWS]
PLAIN = "\n".join(LINES) + "\n"


def numbered(label):
    return "".join(f"{label(i)},{line}\n" for i, line in enumerate(LINES))


@pytest.fixture
def read(tmp_path):
    def read_table(content, **options):
        path = tmp_path / "rows.csv"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return np.concatenate(list(tables.table_blocks(path, **options)))

    return read_table


FORMS = {
    "plain": PLAIN,
    "header": "x,y,z\n" + PLAIN,
    "titles and gaps": "Run 7\nSaved on a Monday\n\nx,y,z\n,,\n" + PLAIN.replace("\n", "\n\n"),
    "comments": "# x, y, z\n" + PLAIN + "# end",
    "spaces": PLAIN.replace(",", "   "),
    "padded": PLAIN.replace(",", " , ").replace("\n", ",\r\n"),
    "tabs in UTF-16": ("x\ty\tz\n" + PLAIN.replace(",", "\t")).encode("utf-16"),
    "European": ("é;y;z\n" + PLAIN.replace(",", ";").replace(".", ",")).encode("cp1252"),
    "quoted commas": '"'
    + PLAIN.strip().replace(",", '";"').replace(".", ",").replace(";", ",").replace("\n", '"\n"')
    + '"',
    "old Mac with a mark": "\ufeff" + PLAIN.replace("\n", "\r").strip(),
    "gzip": gzip.compress(PLAIN.encode()),
    "a column of words": "x,y,z,state\n" + PLAIN.replace("\n", ",checked\n"),
    "words that are mostly missing": "x,y,z,note\n" + PLAIN.replace("\n", ",odd\n", 3),
    "tokens": "token,x,y,z,a,b\n" + numbered(lambda i: "##ing").replace("\n", ",in vivo,old\n"),
    "titles with numbers": "Run 3 of 2024\nSampling rate,100\nx,y,z\n" + PLAIN,
    "units": "x,y,z\n-,m,s\n" + PLAIN,
    "wavelengths": "400,500,600\n" + PLAIN,
    "pandas twice": ",Unnamed: 0,x,y,z\n" + numbered(lambda i: f"{i},{i}"),
    "pandas": ",0,1,2\n" + numbered(int),
    "pandas without an index": "0,1,2\n" + PLAIN,
    "R": '"","x","y","z"\n' + numbered(lambda i: f'"{i + 1}"'),
    "R table": ("x,y,z\n" + numbered(lambda i: f"row{i}")).replace(",", " "),
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_reads_the_same(read, form, monkeypatch):
    monkeypatch.setattr(tables, "HEAD_BYTES", 601)
    assert np.array_equal(read(FORMS[form]), ROWS)


def test_one_column_and_whole_numbers(read):
    assert read("x\n0.5\n2\n").tolist() == [[0.5], [2]]
    assert read("x\n318,48\n-2,5\n").tolist() == [[318.48], [-2.5]]
    assert read("318,48\n2,05\n").tolist() == [[318.48], [2.05]]
    assert read("x,y\n318,48\n-2,5\n").tolist() == [[318, 48], [-2, 5]]
    assert read("0,1\n5,3\n").tolist() == [[0, 1], [5, 3]]


def test_a_clock_is_not_taken_for_a_coordinate(read):
    table = "t,x,y,z\n" + numbered(lambda i: round(i / 30, 3))
    with pytest.raises(cd.InputError, match="--columns"):
        read(table)
    for columns in ("xyz", "234"):
        assert np.array_equal(read(table, columns=list(columns)), ROWS)
    for columns in ("w", "xx", "x3"):
        with pytest.raises(cd.InputError, match="does not have the columns"):
            read(table, columns=list(columns))


def test_numbers_are_not_mixed_with_names_that_look_like_them(read):
    for columns in ("012", "123"):
        assert np.array_equal(read("0,1,2\n" + PLAIN, columns=list(columns)), ROWS)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (PLAIN + "0.1,0.2", "line 61: it has 2 cells"),
        (PLAIN + "0.1,,0.3\n", "line 61: '' is not a number"),
        ("0.1,n/a,0.3\n" + PLAIN, "line 1: 'n/a' is not a number"),
        (PLAIN + "Total,1,2\n", "line 61: 'Total'"),
        (PLAIN + "#N/A,1,2\n", "line 61: '#N/A'"),
        (PLAIN.replace("\n", ",n/a\n") + "1,2,3,4\n", "line 61: column 4 has a number"),
        ("x\nNA\n0.5\n0.7\n", "line 2: 'NA'"),
        ("a,1.5,2\nb,?,?\n" + "c,1.5,2\n" * 9, "line 2: '\\?'"),
        ("1,234;5,678\n" * 5, "decimals or thousands"),
        ("Only words.\n", "no rows of numbers"),
        ("\n", "empty"),
        (b"\x80\x04\x95" + bytes(range(30)), "Nothing is unpickled"),
    ],
    ids=lambda x: x[-25:] if isinstance(x, str) else "",
)
def test_a_bad_table_names_its_line(read, content, cause):
    with pytest.raises(cd.InputError, match=cause):
        read(content)
