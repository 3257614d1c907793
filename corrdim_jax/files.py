"""Reading and writing files, so that a failure names its cause and loses nothing."""

import contextlib
import hashlib
import os
import secrets
import zipfile
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import IO, Any

from corrdim_jax.errors import InputError

PathLike = str | os.PathLike[str]

_scratch_files: set[Path] = set()


@contextlib.contextmanager
def reading(path: PathLike) -> Iterator[None]:
    """Turns a failure to read `path` into one message."""
    try:
        yield
    except (OSError, EOFError, zlib.error, zipfile.BadZipFile) as error:
        if isinstance(error, OSError) and error.strerror:
            raise InputError(f"Cannot read {path}: {error.strerror}. Check the path.") from error
        raise InputError(f"{path} is cut off or damaged ({error}). Copy it again.") from error


def cache_folder() -> Path:
    """Where this package keeps what it can make again."""
    return Path(os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache"), "corrdim-jax")


def first_bytes(path: PathLike) -> bytes:
    """Enough of a regular file to tell its format. Nothing for a pipe, which reading would eat."""
    if not (os.path.isfile(path) and os.access(path, os.R_OK)):
        return b""
    with reading(path), open(path, "rb") as file:
        return file.read(512)


def sha256_of(path: PathLike) -> str:
    with reading(path), open(path, "rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


@contextlib.contextmanager
def _scratch_for(path: PathLike) -> Iterator[tuple[Path, Path]]:
    """A name beside `path` that is free afterwards, and the file that `path` really is."""
    target = Path(os.path.realpath(os.path.expanduser(path)))
    scratch = target.parent / f".{secrets.token_hex(8)}.part"
    if os.path.exists(target) and not os.path.isfile(target):
        raise InputError(f"Cannot write {path}: it is a folder or a device. Name a file.")
    _scratch_files.add(scratch)
    try:
        try:
            target.parent.mkdir(parents=True, exist_ok=True)
        except FileExistsError as error:
            raise NotADirectoryError(0, f"{error.filename} is a file, not a folder") from error
        yield scratch, target
    except OSError as error:
        raise InputError(
            f"Cannot write {path}: {error.strerror or error}. Choose a place that can be written "
            "and has room."
        ) from error
    finally:
        with contextlib.suppress(OSError):
            scratch.unlink()
        _scratch_files.discard(scratch)


def abandon_writes() -> None:
    """Removes what is half written, for a process that is about to exit."""
    for scratch in list(_scratch_files):
        with contextlib.suppress(OSError):
            scratch.unlink()


@contextlib.contextmanager
def writing(path: PathLike) -> Iterator[IO[bytes]]:
    """Opens a file that takes the place of `path` only once it is whole and on the disk."""
    with _scratch_for(path) as (scratch, target):
        with scratch.open("xb") as file:
            if target.exists():
                scratch.chmod(target.stat().st_mode)
            yield file
            file.flush()
            os.fsync(file.fileno())
        scratch.replace(target)


def check_writable(path: PathLike) -> None:
    """Fails now, if writing `path` later would. It makes any missing folders."""
    with _scratch_for(path) as (scratch, _):
        scratch.write_bytes(b"\0")


class NewerFormat(InputError):
    """A stored file that is whole, but from a later release."""


def check_format(header: Any, kind: str, version: int, path: PathLike) -> None:
    """Refuses a stored file of another kind, or from a newer release."""
    if not isinstance(header, dict) or header.get("format") != kind:
        raise InputError(f"{path} is not a {kind}. Give a file that corrdim-jax saved.")
    if header.get("format_version") not in range(1, version + 1):
        raise NewerFormat(
            f"{path} has format version {header.get('format_version')}, and this release reads up "
            f"to version {version}. Upgrade corrdim-jax to open a newer file."
        )
