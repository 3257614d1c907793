import os
from pathlib import Path

import numpy as np
import pytest

import corrdim_jax as cd
from tests.samples import rows_like_a_model

ROWS = rows_like_a_model(400, 30)


def test_distributions_logits_and_csv(command):
    np.save("rows.npy", ROWS)
    np.savetxt("rows.csv", ROWS, delimiter=",")
    np.savez("logits.npz", logits=np.log(ROWS), other=[1])
    lines = command("points", "rows.npy", "rows.csv", "--theiler=3", "--json").results
    lines += command(
        "points", "logits.npz", "--key=logits", "--logits", "--theiler=3", "--json"
    ).results
    expected = cd.measure(ROWS, theiler=3)
    assert [line["points"] for line in lines] == [expected.points] * 3
    assert [line["slope"] for line in lines] == pytest.approx([expected.slope] * 3, abs=0.005)


def test_logits_given_as_probabilities(command):
    np.save("logits.npy", np.log(ROWS))
    assert command("points", "logits.npy").is_one_message("logits.npy: Row 0", "set logits")


def test_coordinates_are_neither_selected_nor_bucketed(command):
    points = np.random.default_rng(0).random((300, 1500))
    np.save("cube.npy", points)
    (line,) = command("points", "cube.npy", "--metric=euclidean", "--json").results
    assert line["slope"] == cd.fit(cd.correlation_integral(points, "euclidean")).slope
    assert (line["settings"]["eta"], line["settings"]["buckets"]) == (None, None)
    assert command("points", "cube.npy", "--metric=euclidean", "--eta=0.5").is_one_message("Row 0")


def test_one_bad_row_does_not_turn_selection_off(command):
    np.save("rows.npy", np.concatenate([2 * ROWS[:1], ROWS]))
    assert command("points", "rows.npy", "--metric=euclidean").is_one_message("Row 0 sums to 2")


def test_a_bent_curve_is_a_result(command):
    np.save("one-hot.npy", np.eye(200))
    outcome = command("points", "one-hot.npy", "--eta=none", "--json")
    assert outcome.status == 0 and outcome.results[0]["dimension"] is None


def test_a_name_stays_inside_the_output_folder(command):
    name = "..$x\n" + "長" * 70 + ".npy"
    np.save(name, ROWS)
    for _ in range(2):
        outcome = command("points", name, "--output=results", "--plot=plot.svg", "--json")
        assert outcome.status == 0 and outcome.results[0]["file"] == name
    assert "skipping" in outcome.err
    (saved,) = os.listdir("results")
    assert saved.startswith("_x_長") and Path("plot.svg").exists()
