"""What all plots share: new axes, users' text, and files."""

import contextlib
import warnings
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from matplotlib.backend_bases import FigureCanvasBase
from matplotlib.figure import Figure

from corrdim_jax import files
from corrdim_jax.errors import InputError


def axes_or_new(ax: Any, size: tuple[float, float] | None = None, columns: int = 1) -> Any:
    """`ax`, or the axes of a new figure that a notebook or `pyplot.show` displays."""
    if ax is not None:
        return ax
    from matplotlib import pyplot

    layout = "constrained" if columns > 1 else None
    return pyplot.subplots(1, columns, figsize=size, layout=layout)[1]


def drawable(name: str) -> str:
    """A file's name may hold bytes that are no characters, which matplotlib cannot draw."""
    return name.encode(errors="replace").decode()


def keep_as_text(labels: Iterable[Any]) -> None:
    """Stops matplotlib from reading dollar signs in users' names as mathematics."""
    for label in labels:
        label.set(parse_math=False, usetex=False)


def check_target(path: files.PathLike) -> str:
    """Fails now, if saving a plot at `path` later would. Returns the format that it names."""
    suffix = Path(path).suffix[1:].lower()
    if suffix not in FigureCanvasBase.get_supported_filetypes().keys() - {"pgf"}:
        raise InputError(f"Cannot save a plot as {path}. End its name in .png, .pdf or .svg.")
    files.check_writable(path)
    return suffix


@contextlib.contextmanager
def saved_figure(path: files.PathLike, size: tuple[float, float], **options: Any) -> Iterator[Any]:
    """A figure with no window and no global state, written atomically when the block ends."""
    image_format, figure = check_target(path), Figure(figsize=size, **options)
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing from")
        yield figure
        with files.writing(path) as file:
            figure.savefig(file, format=image_format, dpi=150, bbox_inches="tight")
