"""Fresh environments, outside the checkout, for the tests of installing."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

from uv import find_uv_bin

ROOT = Path(__file__).parents[1]
OLDEST_JAX = "0.10.0"


def run(*line, **options):
    """What a command printed. A failure shows its messages."""
    done = subprocess.run(list(map(str, line)), capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stderr
    return done.stdout


def uv(*arguments, **options):
    return run(find_uv_bin(), "--no-python-downloads", *arguments, **options)


def build_wheel(folder):
    """Builds from a copy, by way of the source distribution, so that no stale file gets in."""
    source = folder / "source"
    shutil.copytree(ROOT / "corrdim_jax", source / "corrdim_jax")
    for name in ("pyproject.toml", "README.md", "CITATION.cff"):
        shutil.copy(ROOT / name, source)
    uv("build", source, f"--out-dir={folder}", f"--python={sys.executable}")
    return next(folder.glob("*.whl"))


def install(folder, *requirements, python=sys.executable):
    """Makes an environment in `folder`, and returns its interpreter."""
    uv("venv", f"--python={python}", folder)
    uv("pip", "install", f"--python={folder}", *requirements)
    return folder / "bin/python"


def version_in(python, package):
    """The installed version of a package, or None."""
    listed = uv("pip", "freeze", f"--python={python}").splitlines()
    return next((x.partition("==")[2] for x in listed if x.startswith(f"{package}==")), None)


def later_python():
    """An interpreter that JAX 0.11 supports, on the path or under pyenv, or None."""
    pyenv = Path(os.environ.get("PYENV_ROOT", "~/.pyenv")).expanduser()
    folders = [*map(str, sorted(pyenv.glob("versions/3.*/bin"), reverse=True)), os.environ["PATH"]]
    line = [find_uv_bin(), "python", "find", "--system", "--no-project", ">=3.12"]
    searched = {**os.environ, "PATH": os.pathsep.join(folders)}
    return subprocess.run(line, env=searched, capture_output=True, text=True).stdout.strip() or None
