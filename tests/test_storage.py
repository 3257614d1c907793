"""Saved results and trajectories, and the writes beneath them."""

import errno
import json
import math
import os
import signal
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import corrdim_jax as cd
from corrdim_jax import trajectories
from tests.samples import PROSE

FIXTURES = Path(__file__).parent / "fixtures"
SLOPE = 4.0839  # Of both fixtures, when they were saved.


@pytest.fixture(scope="module")
def rows(tiny):
    return cd.trajectory(tiny, PROSE, context=128, tokens=400)


@pytest.fixture(scope="module")
def result(rows):
    return cd.measure(rows)


def test_a_result_comes_back_whole(result, tmp_path):
    result.save(tmp_path / "new" / "r.json")
    loaded = cd.load(tmp_path / "new" / "r.json")
    assert loaded.summary() == result.summary() and str(loaded) == str(result)
    for name in ("radii", "cell_counts", "cell_pairs", "cell_duplicates"):
        assert np.array_equal(getattr(loaded.curve, name), getattr(result.curve, name))
    assert cd.fit(loaded.curve).summary() == result.summary()


def test_no_dimension_is_null_in_strict_json(tmp_path):
    cd.measure(np.eye(300), eta=None).save(tmp_path / "r.json")
    stored = json.loads((tmp_path / "r.json").read_text(), parse_constant=pytest.fail)
    assert stored["dimension"] is None and math.isnan(cd.load(tmp_path / "r.json").dimension)


def test_a_trajectory_comes_back_whole_under_any_name(rows, tmp_path):
    rows.save(tmp_path / "book.rows")
    np.testing.assert_equal(vars(cd.load(tmp_path / "book.rows")), vars(rows))


def test_the_stored_fixture_of_a_result():
    result = cd.load(FIXTURES / "result-1.json")
    assert (result.points, result.curve.pairs) == (199, 19_701)
    assert result.settings["model"] == "openai-community/gpt2"
    assert result.slope == pytest.approx(SLOPE, abs=1e-4)
    assert cd.fit(result.curve).interval == pytest.approx(result.interval)


def test_the_stored_fixture_of_a_trajectory():
    rows = cd.load(FIXTURES / "trajectory-1.npz")
    assert rows.probs.shape == (199, 10) and list(rows.positions[[0, -1]]) == [1, 199]
    assert cd.measure(rows, eta=None, buckets=10).slope == pytest.approx(SLOPE, abs=0.01)


def test_the_stored_fixture_of_a_trajectory_with_words_and_logs():
    rows = cd.load(FIXTURES / "trajectory-2.npz")
    assert rows.probability_of(",").max() == pytest.approx(0.7533151)
    logs = cd.measure(rows, eta=None, buckets=10, metric="log-probability")
    assert logs.slope == pytest.approx(1.355, abs=0.01)


def test_a_newer_format_is_refused(result, rows, tmp_path, monkeypatch):
    result.save(tmp_path / "r")
    stored = json.loads((tmp_path / "r").read_text())
    (tmp_path / "r").write_text(json.dumps(stored | {"format_version": 99}))
    with monkeypatch.context() as newer:
        newer.setattr(trajectories, "FORMAT_VERSION", 99)
        rows.save(tmp_path / "t")
    for name in "rt":
        with pytest.raises(cd.InputError, match=r"format version 99.*Upgrade"):
            cd.load(tmp_path / name)


@pytest.mark.parametrize("kind", ["rows", "result"])
def test_a_cut_off_file_is_refused(kind, request, tmp_path):
    request.getfixturevalue(kind).save(tmp_path / "file")
    os.truncate(tmp_path / "file", 2000)
    with pytest.raises(cd.InputError, match="cut off"):
        cd.load(tmp_path / "file")


def test_other_files_are_refused(tmp_path):
    with pytest.raises(cd.InputError, match="No such file"):
        cd.load(tmp_path / "r.json")
    (tmp_path / "r.json").write_text("[1]")
    with pytest.raises(cd.InputError, match="not a corrdim-jax result"):
        cd.load(tmp_path / "r.json")


def full_disk(_):
    raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))


@pytest.mark.parametrize("kind", ["rows", "result"])
def test_a_full_disk_leaves_the_old_file(kind, request, tmp_path, monkeypatch):
    (tmp_path / "file").write_text("old")
    monkeypatch.setattr(os, "fsync", full_disk)
    with pytest.raises(cd.InputError, match="No space left"):
        request.getfixturevalue(kind).save(tmp_path / "file")
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]


WRITER = """
import sys
from corrdim_jax import files
with files.writing(sys.argv[1]) as file:
    file.write(b"new" * 100_000)
    file.flush()
    print("halfway", flush=True)
    input()
    file.write(b"end")
print("written", flush=True)
input()
"""


@pytest.mark.parametrize(
    ("steps", "left"), [(0, "old"), (1, "new" * 100_000 + "end")], ids=["old", "new"]
)
def test_a_killed_writer_leaves_one_whole_file(tmp_path, steps, left):
    (tmp_path / "file").write_text("old")
    line = [sys.executable, "-c", WRITER, tmp_path / "file"]
    with subprocess.Popen(line, stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0) as writer:
        writer.stdin.write(b"\n" * steps)
        assert all(writer.stdout.readline() for _ in range(steps + 1))
        writer.send_signal(signal.SIGKILL)
        writer.wait()
    assert (tmp_path / "file").read_text() == left


def test_saving_keeps_a_link_and_a_files_permissions(result, tmp_path):
    (tmp_path / "real").touch(0o600)
    (tmp_path / "link").symlink_to("real")
    result.save(tmp_path / "link")
    assert (tmp_path / "link").is_symlink() and cd.load(tmp_path / "real").slope == result.slope
    assert (tmp_path / "real").stat().st_mode & 0o777 == 0o600
