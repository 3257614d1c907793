"""What `test_devices.py` runs in fresh processes, since JAX fixes its devices when it starts."""

import collections
import functools
import sys

import jax
import numpy as np
from jaxlib import _jax

import corrdim_jax as cd
from corrdim_jax import limits, streams
from tests.samples import rows_like_a_model
from tests.truth import assert_within_contract


def rows():
    made = rows_like_a_model(8000, 600)
    made[::50] = made[0]
    return made


def local(output, model):
    model, used, deal = cd.load_model(model), [], streams.deal
    streams.deal = lambda *arguments: (used.append(len(set(arguments[2]))), deal(*arguments))[1]
    curve = cd.correlation_integral(rows(), theiler=2)
    probs = cd.trajectory(model, np.arange(6000) % 251, context=128).probs
    np.savez(output, radii=curve.radii, counts=curve.cell_counts, probs=probs, used=used)


def sharded(*folders):
    ids = np.arange(3000) % 251
    for folder in folders:
        before = {id(array) for array in jax.live_arrays()}
        model = cd.load_model(folder, random_weights=True, shards=4)
        held = collections.Counter()
        for array in jax.live_arrays():
            for shard in array.addressable_shards * (id(array) not in before):
                held[shard.device] += shard.data.nbytes
        whole = sum(leaf.nbytes for leaf in jax.tree.leaves(model.network))
        assert len(held) == 4 and max(held.values()) <= 0.3 * whole, (held, whole)
        alone = cd.trajectory(cd.load_model(folder, random_weights=True), ids).probs
        for split in (model, cd.load_model(folder, random_weights=True, shards=2)):
            np.testing.assert_allclose(cd.trajectory(split, ids).probs, alone, atol=1e-5, rtol=0)
        del model, split

    # As on accelerators that each have room for just over a third of the weights.
    streams.platform, limits.free_memory = (lambda: "gpu"), (lambda device: 0.37 * whole)
    assert len(cd.load_model(folder, random_weights=True).network.unembedding.devices()) == 4


def transforms():
    clips = np.stack([rows_like_a_model(100, 40, seed) for seed in range(4)])
    mesh = jax.make_mesh((2,), ("clips",))
    spread = jax.sharding.NamedSharding(mesh, jax.P("clips"))
    for backend in ("xla", "private", "one-hot"):

        def kernel(clip, backend=backend):
            return cd.pair_histogram(cd.to_buckets(clip, 20), backend=backend, tile=32)

        sharded = jax.shard_map(
            jax.vmap(kernel), mesh=mesh, in_specs=spread.spec, out_specs=spread.spec
        )
        for made in (jax.pmap(kernel)(clips[:2]), jax.jit(sharded)(jax.device_put(clips, spread))):
            assert len(made.counts.devices()) == 2
            for i, clip in enumerate(clips[: len(made.counts)]):
                one = jax.tree.map(lambda x, i=i: np.asarray(x)[i], made)
                assert_within_contract(one.curve(), cd.to_buckets(clip, 20))


def host(output, port, index):
    # Left alone, gloo listens on whatever address the machine's name resolves to.
    _jax.make_gloo_tcp_collectives = functools.partial(
        _jax.make_gloo_tcp_collectives, hostname="127.0.0.1"
    )
    jax.distributed.initialize(
        f"127.0.0.1:{port}",
        num_processes=2,
        process_id=int(index),
        coordinator_bind_address=f"127.0.0.1:{port}",
        cluster_detection_method="deactivate",
    )
    shared_count = functools.partial(cd.correlation_integral, distributed=True)
    curve = shared_count(rows(), theiler=2)
    try:
        shared_count(np.arange(10) + int(index), "euclidean")
        refusal = ""
    except ValueError as error:
        refusal = str(error)
    np.savez(
        output,
        radii=curve.radii,
        counts=curve.cell_counts,
        refusal=refusal,
        one_tile=shared_count(np.arange(10), "euclidean").pairs,
        alone=cd.correlation_integral(np.arange(10 + int(index)), "euclidean").pairs,
    )


if __name__ == "__main__":
    globals()[sys.argv[1]](*sys.argv[2:])
