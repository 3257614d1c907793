import json

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from absl import flags
from hypothesis import given
from hypothesis import strategies as st

import corrdim_jax as cd
from corrdim_jax import processes
from corrdim_jax.cli import points
from corrdim_jax.cli.flags.measuring import points_flags
from corrdim_jax.inputs.delays import delay_embedding


def test_a_row_holds_the_series_at_each_delay():
    expected = [[0, 2, 4], [1, 3, 5], [2, 4, 6]]
    assert delay_embedding(range(7), 3, delay=2).tolist() == expected
    batch = jax.jit(jax.vmap(lambda x: delay_embedding(x, 3, 2)))(jnp.arange(7)[None, :, None])
    assert batch.tolist() == [expected]


@given(st.integers(1, 6), st.integers(1, 6), st.integers(0, 9))
def test_float64_values_are_kept_and_none_is_lost(embedding, delay, spare):
    series = 1 + 1e-12 * np.arange((embedding - 1) * delay + 1 + spare)
    rows = [[series[t + delay * i] for i in range(embedding)] for t in range(spare + 1)]
    assert delay_embedding(series, embedding, delay).tolist() == rows


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ((np.zeros((9, 2)), 2), r"\(9, 2\).*one column"),
        ((np.zeros(6), 4, 2), "spans 7 steps.*has 6"),
        ((np.zeros(9), 0), "embedding=0"),
        ((np.zeros(9), 2, 1.5), "delay=1.5"),
        (("text", 2), "real numbers"),
    ],
)
def test_a_mistake_is_named(arguments, message):
    with pytest.raises(cd.InputError, match=message):
        delay_embedding(*arguments)


def run_points(*line):
    values = flags.FlagValues()
    points_flags(values)
    return points.run(values, values(["points", *map(str, line), "--json"])[1:])


def test_the_command_recovers_the_henon_dimension_from_one_column(tmp_path, capsys):
    path = tmp_path / "orbit.csv"
    orbit = np.asarray(processes.henon_map(jax.random.key(0), 4000))
    np.savetxt(path, orbit, delimiter=",", header="x,y", comments="")
    for embedding in (1, 3):
        run_points(path, "--columns=x", f"--embedding={embedding}", f"--output={tmp_path}/out")
    line, space = map(json.loads, capsys.readouterr().out.splitlines())
    assert line["slope"] < 1.01 and space["dimension"] == pytest.approx(1.21, abs=0.04)
    assert space["points"] == 3998 and space["settings"]["embedding"] == 3

    assert run_points(path, "--embedding=3") == 1
    assert "--columns" in capsys.readouterr().err
    for wrong, remedy in [(["--delay=2"], "--embedding"), (["--embedding=2", "--eta=1"], "--eta")]:
        with pytest.raises(cd.InputError, match=remedy):
            run_points(path, *wrong)
