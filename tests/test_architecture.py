"""The shape of the package: which way imports go, what they load, and what is documented."""

import functools
import re
import subprocess
import sys
import types
from pathlib import Path

import pytest
from importlinter.cli import EXIT_STATUS_SUCCESS, lint_imports

import corrdim_jax as cd

ROOT = Path(__file__).parents[1]
METHODS = (types.FunctionType, classmethod, staticmethod, property, functools.cached_property)
PACKAGES = (cd, cd.grammar, cd.plots, cd.processes)
PUBLIC = {f"{p.__name__}.{name}": getattr(p, name) for p in PACKAGES for name in p.__all__}


def test_imports_go_one_way():
    assert lint_imports(str(ROOT / "pyproject.toml"), no_cache=True) == EXIT_STATUS_SUCCESS


def test_the_architecture_page_names_every_part():
    parts = {path.stem for path in (ROOT / "corrdim_jax").glob("[!_]*.py")}
    parts |= {path.parent.name for path in (ROOT / "corrdim_jax").glob("*/__init__.py")}
    assert parts - set(re.findall(r"`(\w+)`", (ROOT / "ARCHITECTURE.md").read_text())) == set()


@pytest.mark.parametrize(
    ("use", "unwanted"),
    [
        ("pass", {"jax", "matplotlib", "torch", "transformers"}),
        ("[getattr(cd, name) for name in cd.__all__]", {"matplotlib", "torch", "transformers"}),
    ],
)
def test_importing_is_light(use, unwanted):
    program = f"import sys, corrdim_jax as cd; {use}; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", program], text=True, cwd=ROOT).split()
    assert "corrdim_jax" in loaded and not unwanted.intersection(loaded)


def members(name, thing):
    """A function, or a class with the public methods and properties that the package gives it."""
    yield name, thing
    for owner in getattr(thing, "__mro__", ()):
        if owner.__module__.startswith("corrdim_jax"):
            for key, member in vars(owner).items():
                if key[0] != "_" and isinstance(member, METHODS):
                    yield f"{name}.{key}", member


def is_documented(thing):
    # Dataclasses and named tuples make up a docstring from their signature.
    return bool(thing.__doc__) and not thing.__doc__.startswith(f"{getattr(thing, '__name__', 0)}(")


def test_every_public_name_has_a_docstring():
    found = [each for item in PUBLIC.items() if callable(item[1]) for each in members(*item)]
    assert len(found) > len(PUBLIC)
    assert [name for name, thing in found if not is_documented(thing)] == []


def test_the_reference_lists_every_public_name():
    pages = "".join(page.read_text() for page in (ROOT / "docs/api").glob("*.md"))
    assert set(PUBLIC) - set(re.findall(r"^::: (\S+)", pages, re.M)) == set()
