import json
from pathlib import Path

import jax
import numpy as np
import pytest
from matplotlib.figure import Figure

from corrdim_jax import InputError, grammar
from corrdim_jax.plots import plot_measurement, plot_transition

SMALL = ("grammar", "--hidden=10", "--grammars=3")


def test_a_line_holds_the_settings_the_means_and_each_grammar(command):
    (line,) = command(*SMALL, "--deep_temperature=0.05", "--seed=4", "--json").results
    truth = grammar.measure_point(jax.random.key(4), grammar.Point(10, 0.05, grammars=3))
    for name in ("hidden_entropy", "surface_entropy", "q2"):
        assert line["per_grammar"][name] == truth[name].tolist()
        np.testing.assert_allclose(line[name], truth[name].mean(axis=0))
    paper = {"model": "P", "observed": 27, "surface_temperature": 0.01, "xi": 1000, "seed": 4}
    assert line["format_version"] == 1 and paper.items() <= line["settings"].items()


def test_lists_make_a_grid_of_strict_json_and_a_plot(command):
    done = command(*SMALL, "--hidden=2,10", "--deep_temperature=1,0.1", "--json", "--plot=a/t.png")
    lines = [json.loads(x, parse_constant=pytest.fail) for x in done.out.splitlines()]
    places = [(x["settings"]["hidden"], x["settings"]["deep_temperature"]) for x in lines]
    assert places == [(2, 1), (2, 0.1), (10, 1), (10, 0.1)] and lines[0]["q0"] is None
    assert Path("a/t.png").read_bytes().startswith(b"\x89PNG")


def test_the_plot_draws_the_means_in_order_of_temperature():
    points = [grammar.Point(10, temperature, grammars=3) for temperature in (1, 0.01)]
    results = [grammar.measure_point(jax.random.key(0), point) for point in points]
    axes = Figure().subplots(1, 3)
    assert plot_transition(results, axes) is axes
    expected = [[x.point.deep_temperature * np.log(10) ** 2, x.mean("q2") / 1000] for x in results]
    np.testing.assert_allclose(axes[2].lines[0].get_xydata(), expected[::-1])
    for wrong, message in [
        (([], "q2"), "one or more results"),
        ((results, "q0"), "Choose from"),
        ((results, "hidden_entropy", None, 0), "from 1 to 2"),
        ((results, "hidden_entropy", None, 3), "from 1 to 2"),
    ]:
        with pytest.raises(InputError, match=message):
            plot_measurement(*wrong)


def test_an_undersampled_length_and_the_acceptance_are_told(command):
    done = command(*SMALL, "--block_length=3", "--model=W-metropolis", "--proposals=3")
    assert "surface entropy is undersampled from block length 3" in done.out
    assert "acceptance 0." in done.out and "hidden entropy is under" not in done.out


def test_a_corpus_is_the_first_grammars_sentences(command):
    (saved,) = command(*SMALL, "--corpus=c.npy,c.txt", "--json").results
    (measured,) = command(*SMALL, "--json").results
    ids, lines = np.load("c.npy"), Path("c.txt").read_text().splitlines()
    assert len(ids) - 200 == saved["tokens"] == measured["per_grammar"]["tokens"][0]
    assert np.sum(ids == 27) == len(lines) == 200 and ids[-1] == 27


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--deep_temperature=1,0"], "deep_temperature=0.0"),
        (["--surface_temperature=-1"], "above zero"),
        (["--deep_temperature=inf"], "finite"),
        (["--hidden=10,100000"], "GB of memory"),
        (["--grammars=1000000000000"], "GB of memory"),
        (["--hidden=ten"], "whole numbers"),
        (["--sentences=1", "--block_length=30"], "Draw more sentences"),
        (["--model=Q"], "Choose from"),
        (["--seed=-1"], "seed=-1"),
        (["--batch=0"], "batch=0"),
        (["--plot=t.doc"], "Cannot save a plot"),
        (["--corpus=c.doc"], "Cannot save a corpus"),
        (["--corpus=c.txt", "--hidden=2,3"], "one grammar"),
    ],
)
def test_a_mistake_is_one_message(command, flags, message):
    assert command(*SMALL, *flags).is_one_message(message)
