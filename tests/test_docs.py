"""The examples in the README and the manual."""

import importlib.util
import re
import shlex
from pathlib import Path

import numpy as np
import pytest
import soundfile
from markdown_it import MarkdownIt
from matplotlib import pyplot

from corrdim_jax import settings
from corrdim_jax.cli.demo import demo_text
from corrdim_jax.cli.main import main
from corrdim_jax.models.checkpoints import Checkpoint
from experiments.common.tiny_music import write_tiny_musicgen
from tests.samples import rows_like_a_model

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
NOT_RUN = re.compile(r"<!-- not run: .+ -->")
SMALL_SIZES = {  # Of a flag that is given twice, the last counts.
    "grammar": ["--hidden=10", "--grammars=2", "--sentences=50"],
    "train": ["--width=16", "--layers=1", "--batch=2"],
}
EXCERPT = 2200  # Characters, which make about 500 tokens.


def blocks_of(page):
    """The language and the code of each example. Blank lines keep its place for tracebacks."""
    tokens = MarkdownIt().parse(page.read_text("utf-8"))
    for before, token in zip([None, *tokens], tokens, strict=False):
        if token.type == "fence" and token.info and not (before and NOT_RUN.match(before.content)):
            yield token.info, "\n" * (token.map[0] + 1) + token.content


def commands_of(code):
    lines = code.replace("\\\n", " ").splitlines()
    return [words for line in lines if (words := shlex.split(line, comments=True))]


def is_runnable(language, code):
    return language == "python" or any(words[0] == "corrdim-jax" for words in commands_of(code))


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_other_command_names_something_that_exists(page):
    assert {language for language, _ in blocks_of(page)} <= {"python", "sh"}
    for words in [w for kind, code in blocks_of(page) if kind == "sh" for w in commands_of(code)]:
        match words:
            case ["make", target, *_]:
                assert f"\n{target}:" in (ROOT / "Makefile").read_text()
            case ["python", "-m", module, *_]:
                assert importlib.util.find_spec(module)
            case ["pytest", path, *_]:
                assert (ROOT / path).exists()
            case _:
                assert words[0] == "corrdim-jax", "Mark this block as not run."


def test_the_readme_links_to_every_page_and_to_nothing_that_is_missing():
    def links(name):
        return {ROOT / x for x in re.findall(r"]\((?!https:)([^)#]+)", (ROOT / name).read_text())}

    assert set(PAGES[1:]) <= links("README.md")
    for name in ("README.md", "BUILD.md", "ARCHITECTURE.md"):
        assert [target for target in links(name) if not target.exists()] == []


def test_the_sites_menu_lists_every_page():
    listed = re.findall(r"(\S+\.md)$", (ROOT / "mkdocs.yml").read_text(), re.M)
    assert {ROOT / "docs" / name for name in listed} == set(ROOT.glob("docs/**/*.md"))


@pytest.fixture
def users_files(tmp_path, monkeypatch):
    """Works in a folder with the files that the examples name."""
    monkeypatch.chdir(tmp_path)
    text, random = demo_text(), np.random.default_rng(0)
    Path("book.txt").write_text(text[: 2 * EXCERPT], "utf-8")
    names = ["books/a", "books/b", "books/c", "another"]
    names += [f"corpus/{group}/{name}" for group in ("human", "generated") for name in "ab"]
    for i, name in enumerate(names):
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(f"{name}.txt").write_text(text[1500 * i :][:EXCERPT], "utf-8")
    Path("genome.fa").write_text(">genome\n" + "".join(random.choice(list("ACGT"), 6000)))
    np.save("logits.npy", np.log(rows_like_a_model(600, 200)))
    np.savetxt("orbit.csv", random.normal(size=(600, 3)), delimiter=",")
    np.savetxt("signal.csv", random.normal(size=600), header="voltage", comments="")
    soundfile.write("song.ogg", random.uniform(-0.2, 0.2, 6 * 16_000), 16_000)
    yield
    pyplot.close("all")


@pytest.fixture
def small_models(tmp_path_factory, monkeypatch):
    find = Checkpoint.find

    def find_a_small_one(name, *arguments):
        if name == settings.DEFAULT_MODEL:
            name = "distilbert/distilgpt2"
        elif str(name).startswith("facebook/musicgen"):
            name = write_tiny_musicgen(tmp_path_factory.mktemp("musicgen"))
        return find(name, *arguments)

    monkeypatch.setattr(Checkpoint, "find", find_a_small_one)


@pytest.mark.slow
@pytest.mark.usefixtures("torch", "users_files", "small_models")
@pytest.mark.parametrize(
    "page",
    [page for page in PAGES if any(is_runnable(*block) for block in blocks_of(page))],
    ids=lambda page: page.name,
)
def test_the_examples_run(page):
    names = {}
    for language, code in blocks_of(page):
        if language == "python":
            exec(compile(code, page, "exec"), names)
            continue
        for program, *arguments in commands_of(code):
            if program == "corrdim-jax":
                assert main(arguments + SMALL_SIZES.get(arguments[0], [])) == 0, arguments
