import os
import socket
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

pytestmark = pytest.mark.slow


def start(devices, *arguments):
    environment = {k: v for k, v in os.environ.items() if not k.lower().endswith("_proxy")}
    environment |= {"JAX_PLATFORMS": "cpu", "JAX_NUM_CPU_DEVICES": str(devices)}
    line = [sys.executable, "-m", "tests.devices_worker", *map(str, arguments)]
    return subprocess.Popen(line, env=environment, cwd=Path(__file__).parents[1])


def finish(*processes):
    try:
        assert [process.wait(300) for process in processes] == [0] * len(processes)
    finally:
        for process in processes:
            process.kill()


@pytest.fixture(scope="module")
def on_one_device(tmp_path_factory, tiny_folder):
    output = tmp_path_factory.mktemp("one") / "out.npz"
    finish(start(1, "local", output, tiny_folder))
    return np.load(output)


@pytest.mark.parametrize("devices", [2, 5, 8])
def test_every_device_is_used_and_the_answer_is_the_same(
    devices, on_one_device, tiny_folder, tmp_path
):
    finish(start(devices, "local", tmp_path / "out.npz", tiny_folder))
    made = np.load(tmp_path / "out.npz")
    assert set(made["used"]) == {devices}
    for name in ("radii", "counts", "probs"):
        assert np.array_equal(made[name], on_one_device[name])


def test_four_devices_share_one_copy_of_the_weights(tiny_folder, tiny_llama):
    finish(start(4, "sharded", tiny_folder, tiny_llama.name))


def test_the_pure_kernels_under_pmap_and_shard_map():
    finish(start(2, "transforms"))


def test_two_hosts_count_one_trajectory(on_one_device, tmp_path):
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    finish(*(start(2, "host", tmp_path / f"{i}.npz", port, i) for i in range(2)))
    for i, pairs_alone in enumerate([45, 55]):
        made = np.load(tmp_path / f"{i}.npz")
        assert np.array_equal(made["radii"], on_one_device["radii"])
        assert np.array_equal(made["counts"], on_one_device["counts"])
        assert "same points" in str(made["refusal"])
        assert (made["one_tile"], made["alone"]) == (45, pairs_alone)
