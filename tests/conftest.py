import json
import os
from pathlib import Path
from typing import NamedTuple

import hypothesis
import jax
import pytest

import corrdim_jax as cd
from corrdim_jax.cli.main import main
from corrdim_jax.studies import sequences
from tests.samples import write_llama_config, write_tiny_gpt2

os.environ["MPLBACKEND"] = "agg"
hypothesis.settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, max_examples=25
)
hypothesis.settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def private_cache(tmp_path_factory, monkeypatch):
    """Commands that run as processes must not write to the user's cache of kernels."""
    folder = tmp_path_factory.getbasetemp() / "kernels"
    monkeypatch.setenv("JAX_COMPILATION_CACHE_DIR", str(folder))


@pytest.fixture(scope="session")
def shared():
    folder = Path(__file__).parents[2] / "shared"
    if not (folder / "texts").is_dir():
        pytest.skip("the books and reference values are not in ../shared")
    return folder


@pytest.fixture(scope="session")
def tiny_folder(tmp_path_factory):
    return write_tiny_gpt2(tmp_path_factory.mktemp("tiny"))


@pytest.fixture(scope="session")
def tiny(tiny_folder):
    return cd.load_model(tiny_folder)


@pytest.fixture(scope="session")
def tiny_llama(tmp_path_factory):
    return cd.load_model(write_llama_config(tmp_path_factory.mktemp("llama")), random_weights=True)


@pytest.fixture(scope="session")
def torch():
    return pytest.importorskip("torch")


@pytest.fixture
def runs(monkeypatch):
    """Grows by one each time that a study runs a model."""
    seen, run_model = [], sequences.run_model
    monkeypatch.setattr(sequences, "run_model", lambda *a: (seen.append(1), run_model(*a))[1])
    return seen


@pytest.fixture
def compilations():
    """Grows by one for each compilation, in any thread."""
    seen = []

    def listen(event, seconds, **details):
        if event.endswith("backend_compile_duration"):
            seen.append(details)

    jax.monitoring.register_event_duration_secs_listener(listen)
    yield seen
    jax.monitoring.unregister_event_duration_listener(listen)


class Outcome(NamedTuple):
    status: int
    out: str
    err: str

    @property
    def results(self):
        return [json.loads(line) for line in self.out.splitlines()]

    def is_one_message(self, *parts):
        assert self.status != 0 and not self.out
        assert len(self.err.splitlines()) == 1, self.err
        return all(str(part) in self.err for part in parts)


@pytest.fixture
def command(capsys, tmp_path, monkeypatch):
    """Runs a command line in this process, in an empty folder."""
    monkeypatch.chdir(tmp_path)

    def run(*arguments):
        status = main([*map(str, arguments), "--noprogress"])
        return Outcome(status, *capsys.readouterr())

    return run
