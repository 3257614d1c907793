import importlib
import json
import os
import pkgutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import corrdim_jax as cd
import experiments
from corrdim_jax import grammar
from experiments import collapse
from experiments.common import books, sources
from experiments.common.command import SMOKE_TEST
from tests.conftest import Outcome
from tests.samples import PROSE

ROOT = Path(__file__).parents[1]
NAMES = [module.name for module in pkgutil.iter_modules(experiments.__path__) if not module.ispkg]


def numbers(path):
    def refuse(constant):
        raise AssertionError(f"{constant} is not JSON")

    return json.loads(Path(path).read_text(), parse_constant=refuse)


@pytest.fixture
def experiment(capsys, tmp_path, monkeypatch):
    """Runs a script in this process, in an empty folder, with no sample books."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sources, "SAMPLES", tmp_path / "absent")

    def run(name, *arguments):
        script = importlib.import_module(f"experiments.{name}").EXPERIMENT
        return Outcome(script.main([*map(str, arguments)]), *capsys.readouterr())

    return run


@pytest.fixture
def own(tiny_folder, tmp_path):
    """The flags for a user's own text and model. Matplotlib would choke on the name as TeX."""
    text = tmp_path / "_a $\\price{$.txt"
    text.write_text(3 * PROSE)
    return [f"--texts={text}", f"--models={tiny_folder}", "--output=out"]


def forbid(monkeypatch, module, *names):
    for name in names:
        monkeypatch.setattr(module, name, lambda *_, **__: pytest.fail("work was repeated"))


def test_a_book_read_in_parts_measures_as_in_one_pass(experiment, own, tiny, monkeypatch):
    monkeypatch.setattr(books, "PART_ROWS", 200)
    assert experiment("trajectory", *own, "--etas=0.5").status == 0
    found = numbers("out/trajectory.json")["results"]["length"]
    assert len(list(Path("out/work").glob("*.npz"))) == 3
    for tokens in (300, 512):
        whole = cd.measure_text(3 * PROSE, tiny, context=128, skip=128, tokens=tokens)
        assert found[f"N = {tokens}"]["points"] == whole.points
        assert found[f"N = {tokens}"]["full_slope"] == pytest.approx(whole.full_slope, abs=1e-3)


def test_finished_work_is_kept_and_a_change_is_never_stale(experiment, own, monkeypatch):
    def slope(*flags):
        assert experiment("context", *own, "--contexts=2", *flags).status == 0
        return numbers("out/context.json")["results"]["c = 2"]["full_slope"]

    first = slope()
    with monkeypatch.context() as patch:
        forbid(patch, cd, "trajectory", "measure")
        assert slope() == first
    for path in Path("out/work").iterdir():
        path.write_bytes(path.read_bytes()[:200])
    assert slope() == first
    assert slope("--skip=400") != first
    Path(own[0].removeprefix("--texts=")).write_text(3 * PROSE[::-1])
    assert slope() != first


def test_a_corpus_takes_the_users_groups_and_survives_a_bad_file(experiment, own):
    Path("more/french").mkdir(parents=True)
    Path("more/french/long.txt").write_text(3 * PROSE[::-1])
    Path("more/french/short.txt").write_text("Trop court.")
    assert experiment("corpus", *own, "--languages=more").status == 0
    found = numbers("out/corpus.json")["results"]
    french = found["languages"]["french"]
    assert len(french["results"]) == len(french["problems"]) == 1
    assert "short.txt" in french["problems"][0]
    assert french["full_slope"]["mean"] == french["results"][0]["full_slope"]
    assert "not run" in found["genres"]["others"]["missing"]
    assert found["controls"]["random weights"]["results"][0]["settings"]["random_weights"]


def test_a_file_name_is_drawn_as_text(experiment, own):
    assert experiment("euclidean", *own, "--steps=200").status == 0
    assert Path("out/euclidean.png").read_bytes().startswith(b"\x89PNG")


def test_grammar_points_are_kept_by_seed(experiment, monkeypatch):
    def hidden_zipf(*flags):
        small = ["--sampler=P", "--hidden=4", "--temperatures=0.1", "--observed=27"]
        assert experiment("zipf", *small, "--output=out", *flags).status == 0
        return numbers("out/zipf.json")["results"]["P"]["0.1"]["hidden_zipf"]

    first = hidden_zipf()
    assert sum(first) == pytest.approx(1)
    with monkeypatch.context() as patch:
        forbid(patch, grammar, "measure_point")
        assert hidden_zipf() == first
    assert hidden_zipf("--seed=1") != first


@pytest.mark.parametrize("power", [1, 2])
def test_the_scatter_finds_the_power_that_collapses_curves(power):
    temperatures = list(np.logspace(-4, 1, 60))
    x = {n: np.multiply(temperatures, np.log(n) ** power)[:, None] for n in (10, 80)}
    curves = {n: x[n] / (1 + x[n]) for n in x}
    assert collapse.scatter(temperatures, curves, power) < 0.001
    assert collapse.scatter(temperatures, curves, 3 - power) > 0.02


@pytest.mark.parametrize("name", NAMES)
def test_a_dry_run_at_paper_scale_needs_nothing_and_writes_nothing(experiment, name):
    outcome = experiment(name, "--scale=paper", "--dry_run")
    assert outcome.status == 0 and "Needs:" in outcome.out and "Estimate:" in outcome.out
    assert not os.listdir()


def test_the_papers_windows_have_stride_1(experiment):
    assert "context 512, stride 1:" in experiment("trajectory", "--scale=paper", "--dry_run").out


@pytest.mark.parametrize(
    ("name", "flags", "named"),
    [
        ("noise", ["--scale=huge"], "scale"),
        ("noise", ["--stpes=5"], "stpes"),
        ("noise", ["stray"], "stray"),
        ("noise", ["--steps=0"], "--steps"),
        ("noise", ["--output=/dev/null/out"], "Cannot write"),
        ("context", ["--contexts=4,x"], "--contexts"),
        ("context", ["--texts=absent.txt"], "absent.txt"),
        ("context", ["--models=a,b"], "--models"),
        ("context", ["--scale=laptop"], "--texts"),
        ("music", ["--scale=paper"], "--audio"),
        ("collapse", ["--hidden=10"], "--hidden"),
        ("transition", ["--sampler=X"], "'X'"),
    ],
)
def test_a_mistake_gives_one_message(experiment, name, flags, named):
    assert experiment(name, *flags).is_one_message(named)


def test_a_text_that_is_too_short_names_the_flags_to_lower(experiment, own):
    assert experiment("trajectory", *own, "--tokens=9000").is_one_message("price", "--tokens")


def test_the_manual_gives_a_command_for_every_script():
    manual = (ROOT / "docs" / "reproduction.md").read_text()
    assert [name for name in NAMES if f"`{name}`" not in manual] == []


@pytest.mark.slow
@pytest.mark.parametrize("name", NAMES)
def test_a_script_runs_at_quick_scale_with_no_other_flags(name, torch, tmp_path):
    command = [sys.executable, "-m", f"experiments.{name}", "--scale=quick"]
    environment = {**os.environ, "PYTHONPATH": str(ROOT)}
    done = subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert SMOKE_TEST in done.stdout and "Warning" not in done.stderr
    stored = numbers(tmp_path / "results" / "quick" / f"{name}.json")
    assert stored["format_version"] == 1 and stored["results"] and stored["notes"] == [SMOKE_TEST]
    assert (tmp_path / "results" / "quick" / f"{name}.png").stat().st_size > 10_000
