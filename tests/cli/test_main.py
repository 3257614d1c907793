"""The command as a real process."""

import json
import os
import signal
import subprocess
import sys

import numpy as np
import pytest

import corrdim_jax as cd
from corrdim_jax.cli.demo import demo_text
from corrdim_jax.models.controls import shuffle_words

COMMAND = [sys.executable, "-m", "corrdim_jax"]


def run(*arguments, **options):
    return subprocess.run([*COMMAND, *arguments], capture_output=True, text=True, **options)


def test_help_shows_only_our_flags_and_loads_no_jax():
    line = [sys.executable, "-X", "importtime", "-m", "corrdim_jax", "measure", "--help"]
    shown = subprocess.run(line, capture_output=True, text=True, check=True)
    assert "--eta=0.5" in shown.stdout and "logtostderr" not in shown.stdout
    assert "absl.flags" in shown.stderr and "jaxlib" not in shown.stderr


def test_every_public_name_exists():
    assert all(callable(getattr(cd, name)) for name in cd.__all__)


def test_an_unknown_command(command):
    assert command("mesure").is_one_message("mesure", "measure")


def test_a_pipe_and_the_cache_of_kernels(tmp_path):
    environment = {**os.environ, "XDG_CACHE_HOME": str(tmp_path), "JAX_LOG_COMPILES": "1"}
    del environment["JAX_COMPILATION_CACHE_DIR"]
    table = "\n".join(map(str, np.random.default_rng(0).random(500)))
    arguments = ("points", "-", "--metric=euclidean", "--json")
    first, second = (run(*arguments, input=table, env=environment) for _ in range(2))
    assert json.loads(first.stdout)["dimension"] == pytest.approx(1, abs=0.05)
    assert first.stdout == second.stdout
    hit = "cache hit for 'jit_tile_slots'"
    assert hit not in first.stderr and hit in second.stderr


def test_ctrl_c_keeps_finished_work_and_leaves_no_traceback(tmp_path):
    for name, count in (("a", 500), ("b", 500_000)):
        np.save(tmp_path / name, np.random.default_rng(0).random((count, 2)))
    line = [*COMMAND, "points", "a.npy", "b.npy", "--metric=euclidean", "--json", "--output=out"]
    pipes = dict(stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)
    with subprocess.Popen(line, cwd=tmp_path, **pipes) as process:
        process.stdout.readline()
        process.send_signal(signal.SIGINT)
        assert process.communicate(timeout=30)[1].strip() == "corrdim-jax: interrupted."
    assert process.returncode == 130
    assert [cd.load(path).points for path in (tmp_path / "out").iterdir()] == [500]


def test_shuffling_keeps_the_words():
    shuffled = shuffle_words(demo_text(), 0)
    assert shuffled != demo_text() and sorted(shuffled.split()) == sorted(demo_text().split())


@pytest.mark.slow
def test_the_demo(tmp_path):
    done = run("demo", "--json", cwd=tmp_path, check=True)
    text, shuffled = map(json.loads, done.stdout.splitlines())
    assert 2800 < text["source"]["rows"] < 3200
    assert text["interval"][1] < shuffled["interval"][0]
    assert (tmp_path / "corrdim-demo.png").stat().st_size > 10_000
