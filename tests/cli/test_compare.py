import json
from pathlib import Path

import numpy as np
import pytest

from corrdim_jax.cli.main import main
from tests.conftest import Outcome


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """Stored results of four squares and of four cubes."""
    folder = tmp_path_factory.mktemp("groups")
    for name, columns in [("square", 2), ("cube", 3)]:
        paths = [str(folder / f"{name}-{seed}.npy") for seed in range(4)]
        for seed, path in enumerate(paths):
            np.save(path, np.random.default_rng(seed).random((600, columns)))
        assert main(["points", *paths, "--metric=euclidean", f"--output={folder / name}"]) == 0
    return folder


@pytest.fixture
def compare(folder, capsys, monkeypatch):
    monkeypatch.chdir(folder)
    capsys.readouterr()
    return lambda *line: Outcome(main(["compare", *map(str, line)]), *capsys.readouterr())


def test_two_folders_are_compared_and_drawn(compare, tmp_path):
    outcome = compare("cube", "square", f"--plot={tmp_path}/groups.png")
    assert outcome.status == 0 and "dimension, cube minus square: +0." in outcome.out
    assert "p = 0.029" in outcome.out and "0 with no dimension" in outcome.out
    assert (tmp_path / "groups.png").read_bytes().startswith(b"\x89PNG")


def test_a_group_may_be_a_pattern_or_json_lines(compare, tmp_path):
    stored = [json.loads(path.read_text()) for path in Path("cube").iterdir()]
    lines = [json.dumps({**result, "curve": None, "format": None}) for result in stored]
    (tmp_path / "cubes.jsonl").write_text("\n".join(lines) + "\n\n")
    flags = ["--json", "--quantity=full_slope", "--labels=3,2"]
    (found,) = compare("cube", "square", *flags).results
    assert found["first"]["mean"] == pytest.approx(np.mean([x["full_slope"] for x in stored]))
    assert compare(tmp_path / "cubes.jsonl", "*/square-*.json", *flags).results == [found]


def test_a_damaged_result_is_not_passed_over(compare, tmp_path):
    for path in Path("cube").iterdir():
        (tmp_path / path.name).write_bytes(path.read_bytes())
    (tmp_path / "cut.json").write_bytes(path.read_bytes()[:300])
    assert compare(tmp_path, "square").is_one_message("cut.json", "damaged")


@pytest.mark.parametrize(
    ("line", "parts"),
    [
        (["cube"], ["two groups, not 1"]),
        (["cube", "missing"], ["missing", "Check the path"]),
        (["cube", "cube-0.npy"], ["Line 1 of cube-0.npy", "--output"]),
        (["cube", "square/square-0*"], ["1 of the 1 texts", "Give more"]),
        (["cube", "square", "--quantity=mean_loss"], ["0 of the 4 texts", "mean_loss"]),
        (["cube", "square", "--plot=groups.txt"], ["groups.txt", ".png"]),
        (["cube", "square", "--labels=one"], ["two names"]),
    ],
)
def test_a_mistake_is_one_message(compare, line, parts):
    assert compare(*line).is_one_message(*parts)
