import csv
import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import corrdim_jax as cd
from corrdim_jax.models import weights
from corrdim_jax.studies import table
from tests.samples import PROSE, write_tiny_gpt2

NAMES = [f"{group}/{n}.txt" for group in ("human", "=made up") for n in range(4)]


@pytest.fixture
def corpus(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for seed, name in enumerate(NAMES):
        Path("corpus", name).parent.mkdir(parents=True, exist_ok=True)
        words = np.random.default_rng(seed).permutation(PROSE.split())
        Path("corpus", name).write_text(" ".join(words))
    return "corpus"


def rows_of(folder):
    with open(Path(folder, "study.csv"), encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def test_a_row_for_each_file_and_model_and_one_load_each(corpus, tiny_folder, monkeypatch):
    loads, fill = [], weights.fill
    monkeypatch.setattr(weights, "fill", lambda *a: (loads.append(a), fill(*a))[1])
    Path("corpus/human/empty.txt").touch()
    models = [str(tiny_folder), str(write_tiny_gpt2(Path("other"), seed=1))]
    study = cd.study(corpus, "out", models=models, progress=False)
    assert (len(loads), len(study.entries), len(study.failures)) == (2, 16, 2)
    assert len(study.results("human")) == 8 and len(list(Path("out").glob("*.json"))) == 16
    rows = rows_of("out")
    assert {row["group"] for row in rows} == {"human", "'=made up"}
    assert [row["model"] for row in rows if "is empty" in row["error"]] == models
    row = next(r for r in rows if r["file"] == "corpus/human/2.txt" and r["model"] == "other")
    expected = cd.measure_text(cd.read_text(row["file"]), "other")
    assert (float(row["slope"]), float(row["high"])) == (expected.slope, expected.interval[1])
    assert Path("out/study.png").read_bytes().startswith(b"\x89PNG")


def test_a_study_that_was_stopped_repeats_nothing(corpus, tiny, runs):
    def stop_at_the_third(entry):
        if len(runs) == 3:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        cd.study(corpus, "stopped", model=tiny, on_entry=stop_at_the_third)
    cd.study(corpus, "stopped", model=tiny)
    assert len(runs) == len(NAMES)
    cd.study(corpus, "alone", model=tiny)
    assert rows_of("stopped") == rows_of("alone")


@pytest.mark.parametrize("first", [0, 1])
def test_shards_share_the_work_and_leave_one_table(corpus, tiny, runs, first):
    cd.study(corpus, "shared", model=tiny, eta=0.4, shard="0/3")  # Another study, left unfinished.
    runs.clear()
    for i in range(first, first + 3):
        cd.study(corpus, "shared", model=tiny, shard=f"{i}/3")
    assert len(runs) == len(NAMES)
    cd.study(corpus, "alone", model=tiny)
    assert rows_of("shared") == rows_of("alone")


def test_no_table_is_partial_empty_or_of_two_revisions(corpus):
    model = str(write_tiny_gpt2(Path("model")))
    cd.study(corpus, "out", model=model, shard="1/2")
    assert not Path("out/study.csv").exists()
    cd.study(corpus, "out", model=model, shard="2/2", eta=0.5)
    whole = rows_of("out")
    write_tiny_gpt2(Path("model"), seed=1)
    cd.study(corpus, "out", model=model, shard="1/2")
    cd.study(["typo", "other typo"], "out", model=model)
    assert rows_of("out") == whole and len(whole) == len(NAMES)
    cd.study(corpus, "out", model=model, shard="2/2")
    assert len({row["revision"] for row in rows_of("out") + whole}) == 2 and rows_of("out") != whole


def test_functions_that_differ_only_far_back_do_not_share_a_result(corpus, tiny):
    def blurred(ids):
        return tiny.network(ids) * np.where(np.arange(ids.shape[1]) > 20, 0.5, 1)[:, None]

    models = [
        cd.bridge(f, tiny.tokenizer, name="f", max_context=160) for f in (tiny.network, blurred)
    ]
    first, second = cd.study("corpus/human/0.txt", "out", models=models).results()
    assert first.slope != second.slope


@pytest.mark.parametrize("text", ["007", "1-2", "1e5", "3.10", "TRUE", "Mar-1", "@a", "'a"])
def test_text_that_a_spreadsheet_would_change_is_marked(text):
    assert table._cell(text) == f"'{text}"
    assert [table._cell(plain) for plain in ("1850", "may", "a=b", -1.5)] == [
        "1850",
        "may",
        "a=b",
        -1.5,
    ]


def test_damaged_weights_end_a_study_at_once(corpus, runs):
    (write_tiny_gpt2(Path("model")) / "model.safetensors").write_text("cut off")
    with pytest.raises(cd.InputError, match="weights of model cannot be read"):
        cd.study(corpus, model="model")
    assert len(runs) == 1


@pytest.mark.slow
def test_three_shards_at_once_one_of_them_killed(corpus, tiny_folder):
    def start(output, *flags):
        line = [sys.executable, "-m", "corrdim_jax", "measure", corpus, f"--model={tiny_folder}"]
        pipes = dict(stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)
        return subprocess.Popen([*line, f"--output={output}", "--json", *flags], **pipes)

    jobs = [start("shared", f"--shard={i}/3") for i in range(3)]
    finished = json.loads(jobs[0].stdout.readline())["file"]
    jobs[0].kill()
    jobs[0].communicate()
    jobs[0] = start("shared", "--shard=0/3")
    messages = [job.communicate()[1] for job in jobs]
    assert [job.returncode for job in jobs] == [0] * 3 and f"skipping {finished}" in messages[0]
    cd.study(corpus, "alone", model=str(tiny_folder))
    assert rows_of("shared") == rows_of("alone")


def test_two_groups_of_a_study_are_compared(corpus, tiny_folder, command, capsys):
    from corrdim_jax.cli.main import main

    Path("corpus/human/short.txt").write_text("Too short.")
    assert command("measure", corpus, f"--models={tiny_folder}", "--output=out").status == 1
    assert main(["compare", "out", "--groups=human,=made up", "--quantity=slope", "--json"]) == 0
    slopes = np.array([float(row["slope"]) for row in rows_of("out") if row["slope"]])
    compared = json.loads(capsys.readouterr().out)
    assert "1 of the 5 texts of human could not be measured" in compared["notes"][-1]
    assert compared["difference"] == pytest.approx(slopes[4:].mean() - slopes[:4].mean())
    assert main(["compare", "out", "--groups=human,robot"]) == 2
    assert "Choose from: =made up" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"shard": "4/3"}, "shard='4/3'"),
        ({"models": ["a"]}, "either model"),
        ({"revisions": [5]}, "revision"),
        ({"tokens": 20}, "tokens=20"),
        ({"entropy_above": -1}, "entropy_above=-1"),
        ({"probability_above": 0.9}, "Turn eta off"),
        ({"token": 5}, "option='token'"),
        ({"output": "corpus"}, "would overwrite"),
    ],
)
def test_a_mistake_ends_a_study_before_any_work(corpus, tiny_folder, runs, options, cause):
    Path("corpus/study.csv").write_text("my own table")
    with pytest.raises(cd.InputError, match=cause):
        cd.study(corpus, **{"output": "out", "model": tiny_folder, **options})
    assert not runs
