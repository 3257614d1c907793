import io

import numpy as np
import pytest
from matplotlib.figure import Figure

import corrdim_jax as cd
from corrdim_jax import plots
from tests.samples import PROSE


@pytest.fixture(scope="module")
def result():
    points = np.random.default_rng(0).random((2000, 2))
    return cd.fit(cd.correlation_integral(points, "euclidean"))


def test_the_curve_the_range_and_the_local_slopes(result):
    ax = result.plot()
    curve, fitted, _ = ax.lines
    assert (ax.get_xscale(), ax.get_yscale()) == ("log", "log")
    assert np.interp(0.05, *curve.get_data()) == pytest.approx(np.pi * 0.05**2, rel=0.1)
    assert tuple(fitted.get_xdata()[[0, -1]]) == pytest.approx(result.fitted_radii)
    assert np.interp(0.05, *ax.figure.axes[1].lines[0].get_data()) == pytest.approx(2, abs=0.1)


@pytest.mark.parametrize("plot", [plots.plot_curves, plots.plot_local_slopes, plots.plot_by_length])
def test_labels_stay_text_and_a_degenerate_curve_can_be_drawn(result, plot):
    labels = ["_first", r"$\nonsense{$"]
    ax = plot([result, cd.measure(np.eye(300), eta=None)], labels, Figure().subplots())
    ax.figure.savefig(io.BytesIO())
    assert [text.get_text().split(":")[0] for text in ax.get_legend().get_texts()] == labels


def test_local_slopes_and_lengths_of_a_square(result):
    ax = Figure().subplots()
    assert plots.plot_local_slopes({"square": result}, ax=ax) is ax
    assert np.interp(0.05, *ax.lines[0].get_data()) == pytest.approx(2, abs=0.1)
    assert ax.get_legend().get_texts()[0].get_text().startswith("square: ν = ")
    lengths, slopes = plots.plot_by_length(result, ax=Figure().subplots()).lines[0].get_data()
    assert list(lengths) == list(range(250, 2001, 125)) and slopes == pytest.approx(2, abs=0.2)


def test_three_buckets_place_rows_in_a_triangle_by_their_entropy():
    rows = np.zeros((4, 9))
    rows[0], rows[1, [0, 1, 3, 4, 6]], rows[2, 4], rows[3, [2, 8]] = 1 / 9, 0.2, 1, 0.5
    high, middle, low = plots.plot_three_buckets(rows, Figure().subplots()).lines
    assert high.get_xydata() == pytest.approx(np.array([[0.5, 3**0.5 / 6]]))
    assert middle.get_xydata() == pytest.approx(np.array([[0.4, 0]]))
    assert low.get_xydata() == pytest.approx(np.array([[1, 0], [0.5, 3**0.5 / 2]]))


def test_a_trajectory_on_two_words_and_in_three_buckets(tiny):
    rows = cd.trajectory(tiny, PROSE, context=128, words=[",", "$"])
    ax = plots.plot_two_words(rows, ",", "$", Figure().subplots())
    ax.figure.savefig(io.BytesIO())
    high = rows.entropy >= 3
    assert np.array_equal(ax.lines[0].get_xdata(), rows.probability_of(",")[high])
    assert np.array_equal(ax.lines[0].get_ydata(), rows.probability_of("$")[high])
    dots = plots.plot_three_buckets(rows, Figure().subplots()).lines[0].get_ydata()
    assert dots == pytest.approx(rows.probs[high, 2::3].sum(axis=1) * 3**0.5 / 2, rel=1e-5)


def test_results_and_labels_may_be_any_iterables(result):
    ax = plots.plot_local_slopes({1: result, 2: result}.values(), np.arange(2), Figure().subplots())
    assert [text.get_text()[:2] for text in ax.get_legend().get_texts()] == ["0:", "1:"]


def test_bad_input(result):
    for call, words in [
        (lambda: plots.plot_curves([]), "one or more results"),
        (lambda: plots.plot_by_length(result.curve), "one or more results"),
        (lambda: plots.plot_curves([result], ["a", "b"]), "2 labels for 1 results"),
        (lambda: plots.plot_curves(result, Figure().subplots()), "Give axes as ax="),
        (lambda: plots.plot_two_words(np.eye(3), ",", ";"), "read off a trajectory"),
        (lambda: plots.plot_three_buckets(np.ones((3, 3))), "Row 0 sums to 3"),
    ]:
        with pytest.raises(cd.InputError, match=words):
            call()
