"""The Random Language Model (arXiv 1809.01201): random grammars, sampled and measured."""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from corrdim_jax.grammar.public import *  # noqa: F403


# Names are imported on first use, so that the command reads `defaults` before JAX has loaded.
def __getattr__(name: str) -> Any:
    public = importlib.import_module(f"{__name__}.public")
    if name not in (*getattr(public, "__all__", ()), "__all__"):
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(public, name)


def __dir__() -> list[str]:
    return __getattr__("__all__")
