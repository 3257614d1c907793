"""The files of a study, their groups, and the share of them that one job takes."""

import os
import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

from corrdim_jax import files
from corrdim_jax.errors import InputError
from corrdim_jax.inputs.encodings import STANDARD_INPUT
from corrdim_jax.results import is_result


class Item(NamedTuple):
    """A file, or the `error` that stands for an input that gave none."""

    file: str
    group: str
    error: InputError | None = None


def find(inputs: Iterable[files.PathLike], passed_over: Iterable[Any]) -> list[Item]:
    """The files that are named, and those below the folders that are.

    A file's group is the first subfolder on the way to it, or else the folder that holds it.
    """
    items = []
    ours = {os.path.realpath(os.path.expanduser(path)) for path in passed_over if path}
    for given in map(os.path.expanduser, inputs):
        try:
            items += _below(given, ours)
        except InputError as error:
            items.append(Item(given, "", error))
    return items


def _below(given: str, ours: set[str]) -> list[Item]:
    if given == STANDARD_INPUT:
        return [Item(given, "")]
    with files.reading(given):
        os.stat(given)
        if not os.path.isdir(given):
            return [Item(given, Path(os.path.abspath(given)).parent.name)]
        found = {file: Path(file).relative_to(given).parts for file in _walk(given, {*ours})}
    if not found:
        raise InputError(f"{given} is a folder with no files. Check the path.")
    own = Path(os.path.abspath(given)).name
    return [Item(file, parts[0] if len(parts) > 1 else own) for file, parts in found.items()]


def _walk(folder: str, skipped: set[str]) -> Iterator[str]:
    """The files below a folder, in order, except hidden ones and our own output."""
    skipped.add(os.path.realpath(folder))  # Links may lead back to it.
    for entry in sorted(os.scandir(folder), key=lambda entry: entry.name):
        if entry.name.startswith(".") or os.path.realpath(entry.path) in skipped:
            continue
        if entry.is_dir():
            yield from _walk(entry.path, skipped)
        elif (entry.is_file() or entry.is_symlink()) and not is_result(entry.path):
            yield entry.path


def checked_shard(shard: Any) -> tuple[int, int]:
    """Reads "i/n". Jobs may count from 0 or from 1, since n/n is the same as 0/n."""
    match = re.fullmatch(r"(\d{1,6})/(\d{1,6})", "0/1" if shard is None else str(shard))
    if not match or int(match[1]) > int(match[2]) or not int(match[2]):
        raise InputError(f"shard={shard!r} is out of range. Give i/n, such as 2/8, with i up to n.")
    return int(match[1]) % int(match[2]), int(match[2])
