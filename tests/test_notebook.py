"""The Colab notebook, run from top to bottom where JAX is installed and this package is not."""

import nbformat
import pytest
from nbclient import NotebookClient

from corrdim_jax.cli.demo import demo_text
from tests.environments import OLDEST_JAX, ROOT, build_wheel, install, run, uv, version_in

NOTEBOOK = ROOT / "notebooks/tour.ipynb"


def filled_in(**fields):
    """The notebook, with its empty form fields set as a user would set them."""
    notebook = nbformat.read(NOTEBOOK, as_version=4)
    for name, value in fields.items():
        (cell,) = [cell for cell in notebook.cells if f'{name} = ""' in cell.source]
        cell.source = cell.source.replace(f'{name} = ""', f"{name} = {str(value)!r}")
    return notebook


def test_the_notebook_is_valid_and_stored_without_outputs():
    notebook = filled_in()
    nbformat.validate(notebook)
    assert not any(cell.get("outputs") for cell in notebook.cells)


@pytest.mark.slow
def test_the_notebook_runs_and_keeps_the_jax_that_it_finds(tmp_path, monkeypatch):
    monkeypatch.delenv("MPLBACKEND")
    wheel = build_wheel(tmp_path)
    python = install(tmp_path / "venv", wheel, f"jax=={OLDEST_JAX}", "ipykernel", "pip")
    # The notebook's own install must bring back all that could ask for a newer JAX.
    uv("pip", "uninstall", f"--python={python}", "corrdim-jax", "chex", "flax", "optax")
    (tmp_path / "mine.txt").write_text(demo_text()[:2200], "utf-16")

    run(python, "-m", "ipykernel", "install", f"--prefix={tmp_path}", "--name=fresh")
    monkeypatch.setenv("JUPYTER_PATH", str(tmp_path / "share/jupyter"))
    notebook = filled_in(SOURCE=wheel, MY_FILE="mine.txt")
    NotebookClient(notebook, kernel_name="fresh", timeout=600).execute(cwd=tmp_path)
    nbformat.write(notebook, tmp_path / NOTEBOOK.name)

    assert version_in(python, "jax") == version_in(python, "jaxlib") == OLDEST_JAX
    shown = [out.get("data", {}) for cell in notebook.cells for out in cell.get("outputs", [])]
    cards = [data["text/html"] for data in shown if "text/html" in data]
    assert "ν = " in cards[0] and "mine.txt" in cards[-1]
    assert sum("image/png" in data for data in shown) == 5
    assert (tmp_path / "result.json").exists()
