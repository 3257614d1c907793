import csv
import json
import os
import subprocess
import sys

import jax
import numpy as np
import pytest

from benchmarks import grammars, timing
from corrdim_jax import InputError, grammar

KEY = jax.random.key(0)


def test_a_row_holds_the_measurements_of_that_member():
    point = grammar.Point(np.int64(10), 0.05, grammars=5)
    statistics = grammar.measure_point(KEY, point)
    sentences = grammar.sample(*grammar.member(KEY, point, 3))
    assert statistics["q2"][3] == grammar.order_parameters(sentences).q2
    assert (statistics["surface_entropy"][3] == grammar.surface_entropies(sentences).entropy).all()
    assert (statistics["hidden_zipf"][3] == grammar.zipf_tables(sentences)[0]).all()
    assert len(set(statistics["q2"])) == 5
    assert list(statistics.percentiles("q2", [25, 75])) == sorted(statistics["q2"])[1::2]
    assert json.loads(json.dumps(statistics.summary()))["settings"]["hidden"] == 10
    with pytest.raises(InputError, match="Choose from: hidden_entropy"):
        statistics.mean("Q2")


@pytest.mark.parametrize(
    "model", ["P", *(pytest.param(x, marks=pytest.mark.slow) for x in ("W", "W-metropolis"))]
)
def test_the_batch_size_changes_nothing(model):
    point = grammar.Point(10, 0.05, model, grammars=7, proposals=5)
    alone, together = (grammar.measure_point(KEY, point, batch=size) for size in (1, 3))
    assert alone.summary() == together.summary()


@pytest.mark.slow
def test_the_number_of_devices_changes_nothing():
    line = [sys.executable, "-m", "corrdim_jax", "grammar", "--model=P,W", "--hidden=10"]
    outputs = [
        subprocess.check_output(
            [*line, "--grammars=9", "--json"],
            env=os.environ | {"JAX_PLATFORMS": "cpu", "JAX_NUM_CPU_DEVICES": devices},
        )
        for devices in "13"
    ]
    assert outputs[0] == outputs[1] and len(outputs[0].splitlines()) == 2


@pytest.mark.slow
@pytest.mark.parametrize("model", grammar.MODELS)
def test_the_largest_sizes_stay_finite_when_very_cold(model):
    point = grammar.Point(80, 1e-5, model, 10_000, 1e-5, xi=10, grammars=1, sentences=50)
    statistics = grammar.measure_point(KEY, point)
    assert all(np.isfinite(values).all() for values in statistics.per_grammar.values())
    assert 0 < statistics.mean("surface_entropy")[0] < np.log(80) + 0.1  # A word for each symbol.


@pytest.mark.slow
def test_every_reference_row(shared):
    with open(shared / "reference" / "grammar.csv") as file:
        rows = list(csv.DictReader(file))
    assert rows
    for row in rows:
        n = int(row["N"])
        point = grammar.Point(n, float(row["x"]) / np.log(n) ** 2, row["model"])
        statistics = grammar.measure_point(KEY, point)
        found = {
            "Hd1": statistics["hidden_entropy"][:, 0],
            "Hd2": statistics["hidden_entropy"][:, 1],
            "Hs1": statistics["surface_entropy"][:, 0],
            "Q2_over_N3": statistics["q2"] / n**3,
        }
        for name, values in found.items():
            error = np.hypot(values.std(ddof=1) / np.sqrt(len(values)), float(row[f"{name}_se"]))
            assert abs(values.mean() - float(row[name])) <= max(4 * error, 0.0005), (row, name)


@pytest.mark.slow
@pytest.mark.parametrize(("model", "peer"), [("P", "numba"), ("P", "pcfg"), ("W", "numba")])
def test_the_race_accepts_a_peers_words_only_for_the_right_model(model, peer):
    pytest.importorskip(peer)
    weights, frequencies = grammars.prepare(model)
    words = grammars.CONTENDERS[peer](model, *weights)(500)
    grammars.check(words, frequencies)
    with pytest.raises(timing.Disagreement):
        grammars.check(words, grammars.prepare("W" if model == "P" else "P")[1])
