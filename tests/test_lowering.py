"""Every kernel lowers for GPUs and TPUs, with no product left to the device's default precision."""

import functools
import re

import jax
import jax.numpy as jnp
import pytest

import corrdim_jax as cd
from corrdim_jax.models.head import reduce_to_rows
from corrdim_jax.pairs.backends import BACKENDS
from corrdim_jax.pairs.blocks import Block, make_operands
from corrdim_jax.pairs.grid import Grid
from corrdim_jax.pairs.strategy import tile_side
from corrdim_jax.pairs.tile import tile_slots

pytestmark = pytest.mark.parametrize("platform", ["cuda", "tpu"])
shape = jax.ShapeDtypeStruct


def products(function, platform, *arguments):
    """Lowers a function, checks its float32 products, and returns all of its products."""
    text = jax.jit(function).trace(*arguments).lower(lowering_platforms=(platform,)).as_text()
    found = re.findall(r"stablehlo\.dot_general.*", text)
    for line in found:
        assert "HIGHEST, HIGHEST" in line or re.search(r": \(tensor<\S*f16>, tensor<\S*f16>", line)
        assert line.endswith("f32>")
    return found


@pytest.mark.parametrize("dtype", [jnp.bfloat16, jnp.float32])
@pytest.mark.parametrize("metric", ["fisher-rao", "euclidean"])
def test_the_tile_kernel(platform, metric, dtype):
    def kernel(points, numbers):
        operands = make_operands(points, points[0], metric, dtype)
        block = Block(points, numbers, numbers, numbers, *operands)
        return tile_slots(block, block, 0, metric, Grid.for_dtype(jnp.float32))

    side = tile_side(1000, platform)
    assert products(kernel, platform, shape((side, 1000), jnp.float32), shape((side,), jnp.int32))


@pytest.mark.parametrize("backend", BACKENDS)
@pytest.mark.parametrize("columns", [3, 1000])
def test_the_pure_count(platform, backend, columns):
    kernel = functools.partial(cd.pair_histogram, backend=backend)
    found = products(kernel, platform, shape((2000, columns), jnp.float32))
    assert bool(found) == (columns > 3 or backend == "one-hot")


@pytest.mark.parametrize("dtype", ["float32", "bfloat16", "float16"])
@pytest.mark.parametrize("port", ["gpt2", "llama"])
def test_the_model(platform, dtype, port, tiny_folder, tiny_llama):
    def rows(network, ids, first):
        hidden = network.hidden(ids, first, 8)
        return reduce_to_rows(hidden, network.unembedding, ids[:, :8], 1000, (3,), True)

    folder = tiny_folder if port == "gpt2" else tiny_llama.name
    network = cd.load_model(folder, dtype, random_weights=True).network
    assert products(rows, platform, network, shape((4, 160), jnp.int32), shape((4,), jnp.int32))
