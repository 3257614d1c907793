"""Real books, against values from an independent float64 implementation."""

import functools
import json
import os
import subprocess
import sys

import pytest

import corrdim_jax as cd

GPT2, QUIXOTE = "openai-community/gpt2", "don-quixote.txt"
# file, model, tokens, context, eta, metric; then points, slope, straight and full slope.
ROWS = [
    (QUIXOTE, GPT2, 3000, 512, 0.5, "fisher-rao", 2217, 6.344, True, 6.202),
    (QUIXOTE, GPT2, 6000, 512, 0.5, "fisher-rao", 4449, 6.287, True, 5.892),
    (QUIXOTE, GPT2, 12000, 512, 0.5, "fisher-rao", 9050, 6.651, True, 6.303),
    (QUIXOTE, GPT2, 12000, 512, 0.5, "euclidean", 9050, 5.876, False, 6.338),
    (QUIXOTE, GPT2, 12000, 512, None, "fisher-rao", 12000, 1.002, False, 1.251),
    ("modern-philosophy-latin1.txt", GPT2, 12000, 512, 0.5, "fisher-rao", 9240, 6.246, True, 6.730),
    ("man-who-laughs.txt", GPT2, 12000, 512, 0.5, "fisher-rao", 9256, 5.334, True, 5.614),
    ("moby-dick.txt", GPT2, 12000, 512, 0.5, "fisher-rao", 8993, 6.552, True, 6.885),
    (QUIXOTE, GPT2, 6000, 32, 0.5, "fisher-rao", 4843, 5.901, True, 5.388),
    (QUIXOTE, GPT2, 6000, 4, 0.5, "fisher-rao", 5131, 4.491, False, 3.581),
    (QUIXOTE, GPT2, 6000, 1, 0.5, "fisher-rao", 5994, 5.053, False, 6.246),
    (QUIXOTE, "distilbert/distilgpt2", 12000, 512, 0.5, "fisher-rao", 9761, 6.420, True, 6.618),
    (
        QUIXOTE,
        "HuggingFaceTB/SmolLM2-135M",
        12000,
        512,
        0.5,
        "fisher-rao",
        7988,
        6.144,
        True,
        6.212,
    ),
    (QUIXOTE, f"{GPT2}-medium", 6000, 512, 0.5, "fisher-rao", 4423, 5.932, True, 5.597),
]


def assert_matches(summary, points, slope, straight, full_slope):
    assert summary["points"] == pytest.approx(points, rel=0.002)
    assert summary["slope"] == pytest.approx(slope, abs=0.05)
    assert summary["full_slope"] == pytest.approx(full_slope, abs=0.1)
    assert (summary["dimension"] is not None) == straight


@functools.lru_cache(maxsize=1)
def trajectory(path, model, tokens, context):
    return cd.trajectory(model, cd.read_text(path), skip=50_000, tokens=tokens, context=context)


def marked(row):
    """Between them, the slow rows cover both ports, both metrics and both kinds of stride."""
    is_slow = row[0] == QUIXOTE and (
        row[1:4] in [(GPT2, 12000, 512), (GPT2, 6000, 4)] or "Smol" in row[1]
    )
    mark = pytest.mark.slow if is_slow else pytest.mark.books
    return pytest.param(row, marks=mark, id="-".join(map(str, row[:6])))


@pytest.mark.parametrize("row", [marked(row) for row in ROWS])
def test_an_excerpt(shared, row):
    file, model, tokens, context, eta, metric, *expected = row
    rows = trajectory(shared / "texts" / file, model, tokens, context)
    assert_matches(cd.measure(rows, eta=eta, metric=metric).summary(), *expected)


@pytest.mark.slow
def test_the_bridge_and_the_port_give_one_dimension(shared):
    pytest.importorskip("torch")
    text = cd.read_text(shared / "texts" / QUIXOTE)
    bridged = cd.measure_text(text, cd.load_model(GPT2, bridge=True), skip=50_000, tokens=3000)
    ported = cd.measure_text(text, GPT2, skip=50_000, tokens=3000)
    assert bridged.dimension == pytest.approx(ported.dimension, abs=0.01)
    assert bridged.mean_loss == pytest.approx(ported.mean_loss, abs=1e-4)


@pytest.mark.slow
def test_the_papers_controls(shared):
    text = cd.read_text(shared / "texts" / QUIXOTE)
    assert cd.measure_text(text, skip=50_000, tokens=12_000, shuffle="words").full_slope > 9
    untrained = cd.measure_text(text, skip=50_000, tokens=12_000, random_weights=True)
    assert untrained.reason and untrained.slope > 15


@pytest.mark.slow
def test_a_model_trained_on_part_of_a_genome_measures_the_rest(shared, command):
    genome = shared / "texts" / "lambda-phage.fa"
    (trained,) = command("train", genome, "--output=phage", "--held_out=0.2", "--json").results
    (measured,) = command("measure", genome, "--model=phage", "--json").results
    assert measured["settings"]["skip"] == 48_502 - measured["source"]["rows"] == 38_801
    assert measured["slope"] == trained["slope"] and 1.8 < measured["mean_loss"] < 2


@pytest.mark.books
def test_a_whole_book_in_under_4_gb(shared):
    line = [sys.executable, "-m", "corrdim_jax", "measure", shared / "texts" / QUIXOTE]
    with subprocess.Popen([*line, "--skip=50000", "--json"], stdout=subprocess.PIPE) as process:
        assert_matches(json.loads(process.stdout.read()), 116_001, 7.021, True, 6.329)
        assert os.wait4(process.pid, 0)[2].ru_maxrss * 1024 < 4e9
