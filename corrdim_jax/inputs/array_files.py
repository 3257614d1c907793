"""Arrays in .npy, .npz and .safetensors files, read a block of rows at a time. No unpickling."""

import contextlib
import math
import os
import zipfile
from collections.abc import Iterator, Sequence
from typing import IO, Any, NamedTuple

import jax.numpy as jnp  # Also teaches NumPy the name "bfloat16", which safetensors asks for.
import numpy as np
import safetensors

from corrdim_jax import files, limits
from corrdim_jax.errors import InputError
from corrdim_jax.inputs.points import rows_per_block

NPY, NPZ, SAFETENSORS = "npy", "npz", "safetensors"


def array_format(path: files.PathLike) -> str | None:
    """The format of a regular file, from its first bytes. None for anything else."""
    head = files.first_bytes(path)
    if head.startswith(b"\x93NUMPY"):
        return NPY
    if head.startswith(b"PK\3\4"):
        name = head[30 : 30 + int.from_bytes(head[26:28], "little")]
        return NPZ if name.endswith(b".npy") else None
    return SAFETENSORS if head[4:10] == b'\0\0\0\0{"' else None


class _Header(NamedTuple):
    shape: tuple[int, ...]
    by_columns: bool
    dtype: np.dtype


def _npy_header(file: IO[bytes], size: int, path: files.PathLike) -> _Header:
    try:
        old = np.lib.format.read_magic(file) == (1, 0)
        read = np.lib.format.read_array_header_1_0 if old else np.lib.format.read_array_header_2_0
        header = _Header(*read(file))
    except ValueError as error:
        raise EOFError(error) from error
    if header.dtype.hasobject:
        raise InputError(
            f"{path} holds Python objects, which only unpickling could read, and nothing is "
            "unpickled. Save one array of numbers, such as np.stack(rows)."
        )
    if header.dtype == np.dtype("V2"):  # How np.save writes bfloat16.
        header = header._replace(dtype=np.dtype(jnp.bfloat16))
    elif header.dtype.kind not in "biuf":
        raise InputError(f"{path} holds {header.dtype}. Save an array of real numbers.")
    needed, held = math.prod(header.shape) * header.dtype.itemsize, size - file.tell()
    if held < needed:
        raise EOFError(f"it has {held:,} of its {needed:,} bytes of data")
    return header


def _matrix_shape(shape: Sequence[int], path: files.PathLike) -> tuple[int, int]:
    sides = list(shape[1:] if len(shape) == 3 and shape[0] == 1 else shape)
    if len(sides) not in (1, 2) or 0 in sides:
        raise InputError(
            f"{path} holds an array of shape {tuple(shape)}. Save one sequence, as (points, "
            "columns): of a batch, each of its sequences in a file of its own."
        )
    rows, columns = [*sides, 1][:2]
    limits.require_shape(rows, columns)
    return rows, columns


def _npy_blocks(file: IO[bytes], size: int, path: files.PathLike) -> Iterator[np.ndarray]:
    header = _npy_header(file, size, path)
    shape = rows, columns = _matrix_shape(header.shape, path)
    step = rows_per_block(columns)
    whole: Any = None
    if header.by_columns and isinstance(file, zipfile.ZipExtFile):
        limits.require_memory(size, f"{path}, which is stored by columns,")
        whole = np.frombuffer(file.read(), header.dtype).reshape(shape, order="F")
    elif header.by_columns:
        whole = np.memmap(file, header.dtype, "r", file.tell(), shape, order="F")
    for start in range(0, rows, step):
        if whole is not None:
            yield np.ascontiguousarray(whole[start : start + step])
        else:
            data = file.read(min(step, rows - start) * columns * header.dtype.itemsize)
            yield np.frombuffer(data, header.dtype).reshape(-1, columns)


def _pick(names: Sequence[str], key: str | None, path: files.PathLike) -> str:
    if key in names or (key is None and len(names) == 1):
        return key or names[0]
    listed = ", ".join(names[:20]) or "none"
    raise InputError(f"{path} holds the arrays: {listed}. Choose one with --key.")


@contextlib.contextmanager
def _safetensors(path: files.PathLike) -> Iterator[Any]:
    try:
        with safetensors.safe_open(os.fspath(path), "numpy") as file:
            yield file
    except safetensors.SafetensorError as error:
        raise EOFError(error) from error


def _safetensors_blocks(path: files.PathLike, key: str | None) -> Iterator[np.ndarray]:
    with _safetensors(path) as file:
        name = _pick(file.keys(), key, path)
        shape, dtype = file.get_slice(name).get_shape(), file.get_slice(name).get_dtype()
    if dtype.startswith(("F4", "F6", "F8")):
        raise InputError(f"{path} holds {dtype}. Save the rows with at least 16 bits.")
    rows, columns = _matrix_shape(shape, path)
    step = rows_per_block(columns)
    for start in range(0, rows, step):
        # Opened anew for each block, so that the pages of the mapped file do not pile up.
        with _safetensors(path) as file:
            index = (slice(None),) * (len(shape) == 3) + (slice(start, min(start + step, rows)),)
            yield file.get_slice(name)[index].reshape(-1, columns)


def array_blocks(path: files.PathLike, key: str | None = None) -> Iterator[np.ndarray]:
    """The rows of an array file. `key` names the array, in a file that holds several."""
    with files.reading(path):
        stored_as = array_format(path)
        if stored_as == SAFETENSORS:
            yield from _safetensors_blocks(path, key)
        elif stored_as == NPZ:
            with zipfile.ZipFile(path) as archive:
                members = {m.filename.removesuffix(".npy"): m for m in archive.infolist()}
                member = members[_pick(list(members), key, path)]
                with archive.open(member) as file:
                    yield from _npy_blocks(file, member.file_size, path)
        else:
            with open(path, "rb") as file:
                yield from _npy_blocks(file, os.path.getsize(path), path)


def read_token_ids(path: files.PathLike) -> np.ndarray:
    """The integers of a .npy file, mapped, so that only those in use are read."""
    with files.reading(path), open(path, "rb") as file:
        header = _npy_header(file, os.path.getsize(path), path)
        length = math.prod(header.shape)
        if header.dtype.kind not in "iu" or not length or length not in header.shape:
            raise InputError(
                f"{path} holds {header.dtype} of shape {header.shape}, not one sequence of integer "
                "token ids. For rows of numbers, use `corrdim-jax points`."
            )
        return np.memmap(file, header.dtype, "r", file.tell(), (length,))
