"""The package as a user gets it: installed outside the checkout, with no PyTorch."""

import json
import sys
import warnings
import zipfile

import pytest
import yaml

import corrdim_jax as cd
from tests.environments import OLDEST_JAX, ROOT, build_wheel, install, later_python, run, version_in


def run_the_demo(python, folder):
    """Checks the demo in an environment, and returns the versions that its result records."""
    assert version_in(python, "torch") is None
    line = [python.with_name("corrdim-jax"), "demo", "--model=distilbert/distilgpt2", "--json"]
    text, shuffled = map(json.loads, run(*line, cwd=folder).splitlines())
    assert text["interval"][1] < shuffled["interval"][0]
    assert (folder / "corrdim-demo.png").stat().st_size > 10_000
    return text["versions"]


def test_the_version_is_the_same_everywhere():
    assert yaml.safe_load((ROOT / "CITATION.cff").read_text())["version"] == cd.__version__
    assert f"\n## {cd.__version__}\n" in (ROOT / "CHANGELOG.md").read_text()


@pytest.mark.slow
def test_the_wheel_runs_the_demo_on_the_oldest_jax(tmp_path):
    wheel = build_wheel(tmp_path)
    with zipfile.ZipFile(wheel) as archive:
        names = set(archive.namelist())
    modules = {path.relative_to(ROOT).as_posix() for path in ROOT.glob("corrdim_jax/**/*.py")}
    assert {name for name in names if name.endswith(".py")} == modules
    assert "corrdim_jax/py.typed" in names and any(x.endswith("/CITATION.cff") for x in names)
    versions = run_the_demo(install(tmp_path / "venv", wheel, f"jax=={OLDEST_JAX}"), tmp_path)
    assert (versions["corrdim-jax"], versions["jax"]) == (cd.__version__, OLDEST_JAX)


@pytest.mark.slow
@pytest.mark.skipif(not (ROOT / ".git").exists(), reason="this is not a git checkout")
def test_the_git_url_runs_the_demo_on_a_later_python(tmp_path):
    later = later_python()
    python = install(tmp_path / "venv", f"git+{ROOT.as_uri()}", python=later or sys.executable)
    versions = run_the_demo(python, tmp_path)
    if later:
        assert versions["jax"].startswith("0.11.")
    else:
        warnings.warn("No Python after 3.11 was found, so JAX 0.11 was not tested.", stacklevel=1)
