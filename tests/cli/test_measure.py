import gzip
import io
import os
import shutil
from pathlib import Path

import numpy as np
import pytest

import corrdim_jax as cd
from tests.samples import PROSE, write_tiny_gpt2
from tests.test_storage import full_disk


@pytest.fixture
def measure(command, tiny_folder):
    Path("book.txt").write_text(PROSE)
    return lambda *more: command("measure", f"--model={tiny_folder}", "--context=128", *more)


@pytest.fixture(scope="module")
def expected(tiny):
    return cd.measure_text(PROSE, tiny, context=128)


def test_json_a_plot_and_a_saved_result(measure, expected):
    outcome = measure("book.txt", "--json", "--plot=plots/book.png", "--output=results")
    (line,), (saved,) = outcome.results, Path("results").iterdir()
    assert outcome.status == 0 and line["file"] == "book.txt"
    assert line["source"]["encoding"] == "utf-8"
    for name in ("dimension", "interval", "r2", "reason", "full_slope", "points", "settings"):
        assert line[name] == expected.summary()[name]
    assert cd.load(saved).slope == expected.slope
    assert Path("plots/book.png").read_bytes().startswith(b"\x89PNG")


def test_plain_output(measure, expected):
    assert measure("book.txt").out == f"book.txt: {expected}\n"


def test_flags_reach_the_library(measure, tiny):
    options = dict(eta=None, buckets=50, metric="euclidean", theiler=2, skip=9, stride=7, bos=True)
    flags = [f"--{name}={value}" for name, value in options.items()]
    (line,) = measure("book.txt", "--json", "--tokens=none", "--shares=0.01,0.5", *flags).results
    result = cd.measure_text(PROSE, tiny, 128, tokens=None, **options)
    assert line["settings"] == {**result.settings, "shares": [0.01, 0.5]}
    assert line["slope"] == pytest.approx(cd.fit(result.curve, (0.01, 0.5)).slope, rel=0.002)
    assert line["fitted_shares"] == pytest.approx([0.01, 0.5])


def test_folders_gzip_token_ids_and_standard_input(measure, tiny, expected, monkeypatch):
    Path("corpus/deep").mkdir(parents=True)
    Path("corpus/.DS_Store").write_bytes(bytes(9))
    Path("corpus/deep/b.gz").write_bytes(gzip.compress(PROSE.encode("utf-16")))
    np.save("corpus/ids.npy", tiny.encode(PROSE).astype(np.uint16))
    piped = io.BufferedReader(io.BytesIO(PROSE.encode("latin-1")))
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(piped))
    lines = measure("corpus", "-", "--json", "--output=corpus/results").results
    assert [line["file"] for line in lines] == ["corpus/deep/b.gz", "corpus/ids.npy", "-"]
    assert {line["slope"] for line in lines} == {expected.slope}
    assert measure("corpus", "--output=corpus/results").status == 0


def test_cleaning_is_recorded(measure, expected):
    Path("book.txt").write_text(f"Header\n*** START OF THE PROJECT GUTENBERG EBOOK X ***\n{PROSE}")
    assert "--clean=gutenberg" in measure("book.txt").out
    (line,) = measure("book.txt", "--json", "--clean=gutenberg").results
    assert (line["source"]["clean"], line["slope"]) == (["gutenberg"], expected.slope)


def test_a_stored_trajectory_needs_no_model(measure, command, runs):
    measure("book.txt", "--output=results")
    measure("book.txt", "--output=results", "--trajectory=book.rows")
    direct = measure("book.txt", "--json", "--eta=0.1").results[0]
    stored = command("measure", "book.rows", "--json", "--eta=0.1").results[0]
    assert (stored["slope"], stored["settings"]) == (direct["slope"], direct["settings"])
    assert len(runs) == 3
    assert command("measure", "book.rows", "--context=64").is_one_message("context=128")


def test_finished_work_is_skipped(measure, runs):
    first, second = (measure("book.txt", "--json", "--output=results") for _ in range(2))
    assert first.results == second.results and len(runs) == 1 and "skipping" in second.err
    next(Path("results").iterdir()).write_text("{")
    assert measure("book.txt", "--json", "--output=results").results == first.results


def test_a_newer_result_is_not_overwritten(measure):
    measure("book.txt", "--output=results")
    (saved,) = Path("results").iterdir()
    saved.write_text(newer := saved.read_text().replace('"format_version":1', '"format_version":2'))
    assert measure("book.txt", "--output=results").is_one_message("format version 2")
    assert saved.read_text() == newer


def test_results_are_never_measured_as_text_and_links_are_followed(measure, runs, tiny_folder):
    for folder in ("corpus", "far"):
        Path(folder).mkdir()
    Path("book.txt").rename("far/book.txt")
    Path("corpus/link").symlink_to("../far")
    Path("far/loop").symlink_to("../corpus")
    for slash in ("", "/"):
        outcome = measure("corpus", "--json", "--output=corpus", f"--model={tiny_folder}{slash}")
        assert [line["file"] for line in outcome.results] == ["corpus/link/book.txt"]
    assert len(runs) == 1 and outcome.status == 0
    assert measure(*Path("corpus").glob("*.json")).is_one_message("a stored result")


def test_no_result_overwrites_a_different_one(measure, tiny_folder):
    Path("other").mkdir()
    Path("other/book.txt").write_text(PROSE + "More.")
    shutil.copytree(tiny_folder, "model")
    same = ["book.txt", "--model=model"]
    changes = [
        lambda: measure(*same, "--output=results"),
        lambda: measure("other/book.txt", "--model=model", "--output=results"),
        *(
            lambda flag=flag: measure(*same, flag, "--output=results")
            for flag in (
                "--eta=0.4",
                "--skip=1",
                "--encoding=latin-1",
                "--clean=unwrap",
                "--plateau",
            )
        ),
        lambda: (write_tiny_gpt2(Path("model"), seed=1), measure(*same, "--output=results")),
    ]
    for count, change in enumerate(changes, 1):
        change()
        assert len(list(Path("results").glob("book-*.json"))) == count


def test_one_bad_file_does_not_stop_the_rest(measure):
    Path("paper.txt").write_bytes(b"%PDF-1.4\n")
    Path("short.txt").write_text("Too short.")
    outcome = measure("missing.txt", "paper.txt", "short.txt", "book.txt", "--json")
    assert outcome.status == 1 and [line["file"] for line in outcome.results] == ["book.txt"]
    missing, paper, short = outcome.err.splitlines()
    assert "missing.txt" in missing and "paper.txt is a PDF" in paper
    assert "short.txt" in short and "142" in short


def test_a_full_disk_does_not_lose_the_numbers(measure, monkeypatch, expected):
    monkeypatch.setattr(os, "fsync", full_disk)
    outcome = measure("book.txt", "--json", "--output=results")
    assert outcome.status == 1 and outcome.results[0]["slope"] == expected.slope
    assert outcome.err.count("\n") == 1 and "No space left" in outcome.err
    assert not os.listdir("results")


@pytest.mark.parametrize(
    "flag",
    [
        *("--eta=0", "--eta=1.5", "--eta=nan", "--eta=high", "--buckets=1", "--buckets=2000000"),
        *("--metric=cosine", "--theiler=-1", "--theiler=none", "--context=0", "--context=161"),
        *("--stride=0", "--stride=129", "--skip=-1", "--tokens=0", "--tokens=1e3"),
        *("--tokens=999999999", "--dtype=int8", "--clean=html", "--encoding=klingon"),
        *("--backend=fast", "--shares=0.5", "--shares=0.05,0.1", "--between=2,1", "--nonsense=1"),
    ],
)
def test_each_flag_out_of_range(measure, runs, flag):
    assert measure("book.txt", flag).is_one_message(flag[2:].split("=")[0]) and not runs


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["missing.txt"], "missing.txt: No such file"),
        (["empty.txt"], "empty.txt is empty"),
        (["floats.npy"], "corrdim-jax points"),
        (["book.txt", "--model=./nowhere"], "model='./nowhere'"),
        (["book.txt", "--model=bert"], "architecture bert"),
        (["book.txt", "--output=book.txt"], "Cannot write to book.txt"),
        (["book.txt", "--output=book.txt/results"], "Cannot write to book.txt/results"),
        (["book.txt", "--plot=book.txt/plot.png"], "Cannot write book.txt/plot.png"),
        (["book.txt", "--plot=plot.docx"], ".png"),
        (["--trajectory", "empty.txt", "book.txt"], "would overwrite"),
        (["book.txt", "--plot=book.txt"], "overwrite an input"),
        (["book.txt", "empty.txt", "--trajectory=rows"], "single file"),
        ([], "At least one file"),
    ],
)
def test_a_mistake_gets_one_message_before_the_work(measure, runs, arguments, cause):
    Path("empty.txt").touch()
    np.save("floats.npy", np.ones((3, 3)))
    Path("bert").mkdir()
    Path("bert/config.json").write_text('{"model_type": "bert"}')
    assert measure(*arguments).is_one_message(cause) and not runs
