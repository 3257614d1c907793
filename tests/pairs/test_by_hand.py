import jax
import jax.numpy as jnp
import numpy as np
import pytest

import corrdim_jax as cd
from corrdim_jax.pairs import count
from corrdim_jax.pairs.grid import Grid
from tests.samples import rows_like_a_model

LINE = [[0.0], [1.0], [3.0]]


def test_a_point_is_not_its_own_neighbour():
    curve = cd.correlation_integral(LINE, metric="euclidean", radii=[0.5, 1.5, 2.5, 3.5])
    assert (list(curve.counts), curve.pairs) == ([0, 1, 2, 3], 3)


def test_pairs_lie_below_a_radius_and_not_at_it():
    curve = cd.correlation_integral(LINE, metric="euclidean", radii=[1, 2, 3, 0, np.inf])
    assert list(curve.counts) == [0, 1, 2, 0, 3]
    assert cd.correlation_integral([0, 0.3], "euclidean", radii=[0.3]).counts == [0]


def test_the_theiler_window_leaves_the_denominator_too():
    curve = cd.correlation_integral(np.arange(5), "euclidean", radii=[2.5], theiler=1)
    assert (curve.counts[0], curve.pairs) == (3, 6)


def test_counts_pass_32_bits():
    curve = cd.correlation_integral(np.ones((100_000, 1), np.float32), "euclidean", [1e-30, 1])
    assert list(curve.counts) == [4_999_950_000] * 2
    assert curve.pairs == curve.duplicates == 4_999_950_000


def test_a_histogram_is_emptied_before_it_can_overflow(monkeypatch):
    held = []
    add = count.Tally.add
    monkeypatch.setattr(count, "CELL_CAPACITY", 3 * 32 * 32)
    monkeypatch.setattr(count.Tally, "add", lambda *x: (held.append(int(x[1].sum())), add(*x)))
    points = np.ones((200, 1), np.float32)
    curve = count.count(points, np.arange(200), "euclidean", 0, tile=32)
    assert curve.pairs == sum(held) == 19_900
    assert max(held) <= 3 * 32 * 32


@pytest.mark.parametrize("columns", [5, 1000])
def test_equal_rows_are_at_distance_zero(columns):
    rows = np.tile(rows_like_a_model(7, columns), (40, 1))
    assert cd.correlation_integral(rows).duplicates == 5460


@pytest.mark.parametrize("columns", [1, 40])
def test_large_coordinates_do_not_cancel(columns):
    points = np.full((3, columns), 10_000, np.float32)
    points[1, 0], points[2] = 10_001, -10_000
    curve = cd.correlation_integral(points, "euclidean", radii=[0.999, 1.001])
    assert list(curve.counts) == [0, 1]


def test_a_huge_constant_column_does_not_overflow():
    points = np.float32([[1e30, 0], [1e30, 1e-20], [1e30, 3e-20]])
    assert list(cd.correlation_integral(points, "euclidean", [1.5e-20, 4e-20]).counts) == [1, 3]


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_every_bin_holds_what_lies_between_its_edges(dtype):
    grid = Grid.for_dtype(dtype)
    bins = np.arange(32, grid.size - 1)  # Those below hold only subnormal numbers.
    edges = np.float32(grid.upper_edges(bins))
    assert np.array_equal(grid.bins(jnp.array(edges)), bins + 1)
    assert np.array_equal(grid.bins(jnp.array(np.nextafter(edges, np.float32(0)))), bins)


def test_x64_is_left_as_it_was():
    cd.correlation_integral(LINE, "euclidean")
    assert not jax.config.jax_enable_x64


def test_other_lengths_compile_nothing(compilations):
    rows = rows_like_a_model(2500, 24)
    cd.correlation_integral(rows[:300])
    assert compilations
    compilations.clear()
    cd.correlation_integral(rows, theiler=3)
    assert not compilations
