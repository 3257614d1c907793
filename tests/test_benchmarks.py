"""The harness's own logic. No test here depends on a time."""

import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from benchmarks import counting, timing
from tests.truth import sorted_distances


def brute_force(points, metric, radii):
    return np.searchsorted(sorted_distances(points, metric), radii)


def counts_each_pair_twice(points, metric, radii):
    return 2 * brute_force(points, metric, radii)


def test_an_answer_must_lie_within_its_tolerance():
    curve, radii = (np.array([1.0, 2.0]), np.array([0, 1000])), np.array([1.5])
    counting.check(np.array([502]), radii, curve, 0.002)
    for wrong in (490, 510, np.nan):
        with pytest.raises(timing.Disagreement):
            counting.check(np.array([wrong]), radii, curve, 0.002)


@pytest.mark.slow
def test_peers_and_a_users_kernel_agree_and_a_wrong_one_is_not_timed(tmp_path):
    right, wrong = (f"{__name__}:{f.__name__}" for f in (brute_force, counts_each_pair_twice))
    line = [sys.executable, "-m", "benchmarks.run", "--inputs=made-up,lorenz", "--sizes=800"]
    line += [f"--kernels=product,corrdim,torch,scipy,{right},{wrong}", "--tokens="]
    done = subprocess.run([*line, f"--output={tmp_path}/out.json"], cwd=Path(__file__).parents[1])
    records = json.loads((tmp_path / "out.json").read_text())["records"]
    assert done.returncode == 1 and len(records) == 10
    for record in records:
        assert ("disagrees" in record) == (record["contender"] == wrong)
        assert sum(key in record for key in ("ratio", "skipped", "disagrees")) == 1
