import io

import numpy as np
import pytest
from matplotlib.figure import Figure

import corrdim_jax as cd
from corrdim_jax.plots.curves import plot_curves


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


def test_labels_stay_text_and_a_degenerate_curve_can_be_drawn(result):
    labels = ["_first", r"$\nonsense{$"]
    ax = plot_curves([result, cd.measure(np.eye(300), eta=None)], labels, Figure().subplots())
    ax.figure.savefig(io.BytesIO())
    assert [text.get_text().split(":")[0] for text in ax.get_legend().get_texts()] == labels
