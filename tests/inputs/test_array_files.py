import tracemalloc

import jax.numpy as jnp
import numpy as np
import pytest
from safetensors.numpy import save_file

import corrdim_jax as cd
from corrdim_jax.inputs import points
from corrdim_jax.inputs.array_files import array_blocks

ROWS = np.random.default_rng(0).random((50, 7), np.float32)
SAVERS = {
    "npy": lambda path, rows: np.save(path, rows),
    "npz": lambda path, rows: np.savez_compressed(path, rows=rows),
    "safetensors": lambda path, rows: save_file({"rows": np.ascontiguousarray(rows)}, path),
}


@pytest.mark.parametrize("suffix", SAVERS)
@pytest.mark.parametrize(
    "rows",
    [ROWS, ROWS[None], ROWS[:, 0], np.asfortranarray(ROWS), ROWS.astype(jnp.bfloat16), ROWS > 0.5],
    ids=["plain", "batch", "series", "fortran", "bfloat16", "bool"],
)
def test_every_format_in_blocks(tmp_path, monkeypatch, suffix, rows):
    monkeypatch.setattr(points, "VALUES_PER_BLOCK", 21)
    SAVERS[suffix](tmp_path / f"rows.{suffix}", rows)
    blocks = list(array_blocks((tmp_path / f"rows.{suffix}").rename(tmp_path / "any.name")))
    assert len(blocks) > 1 and np.array_equal(np.concatenate(blocks), rows.reshape(50, -1))


@pytest.mark.parametrize("suffix", SAVERS)
@pytest.mark.parametrize("kept", [0.1, 0.9])
def test_a_cut_off_file(tmp_path, suffix, kept):
    path = tmp_path / f"rows.{suffix}"
    SAVERS[suffix](path, ROWS)
    path.write_bytes(path.read_bytes()[: int(kept * path.stat().st_size)])
    with pytest.raises(cd.InputError, match="cut off"):
        next(array_blocks(path))


def test_eight_bit_floats_are_refused(tmp_path):
    SAVERS["safetensors"](tmp_path / "rows", ROWS.astype(jnp.float8_e4m3fn))
    with pytest.raises(cd.InputError, match="at least 16 bits"):
        next(array_blocks(tmp_path / "rows"))


class Trap:
    def __reduce__(self):
        return pytest.fail, ("it was unpickled",)


@pytest.mark.parametrize("suffix", ["npy", "npz"])
def test_nothing_is_unpickled(tmp_path, suffix):
    SAVERS[suffix](tmp_path / f"rows.{suffix}", np.array([Trap()]))
    with pytest.raises(cd.InputError, match="Python objects"):
        next(array_blocks(tmp_path / f"rows.{suffix}"))


def test_one_of_several_arrays_must_be_chosen(tmp_path):
    np.savez(tmp_path / "two.npz", ids=np.arange(3), rows=ROWS)
    with pytest.raises(cd.InputError, match=r"ids, rows.*--key"):
        next(array_blocks(tmp_path / "two.npz"))
    assert np.array_equal(next(array_blocks(tmp_path / "two.npz", "rows")), ROWS)


@pytest.mark.parametrize("suffix", SAVERS)
def test_a_file_is_never_held_whole(tmp_path, suffix):
    SAVERS[suffix](tmp_path / f"rows.{suffix}", np.broadcast_to(np.float32(1), (1000, 40_000)))
    tracemalloc.start()
    assert sum(len(block) for block in array_blocks(tmp_path / f"rows.{suffix}")) == 1000
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 160e6 / 3
