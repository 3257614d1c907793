"""The first thing to run on a GPU or TPU: python -m benchmarks.accelerator

It tests the contract on the device, then times it on made-up rows and random weights. It downloads
nothing. Without an accelerator, it runs the same steps at small sizes.
"""

import itertools
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path

from absl import app, flags

from benchmarks import counting, report, texts, timing

OUTPUT = flags.DEFINE_string("output", "benchmark.json", "Where to write the records.")
DTYPE = flags.DEFINE_enum("dtype", "bfloat16", ["bfloat16", "float16", "float32"], "Of the model.")

TESTS = ["tests/pairs/test_contract.py", "tests/models/test_windows.py"]
# Besides "ours", which is the platform's own back end. A TPU would take hours to scatter.
RIVALS = {"cpu": ["ours-private"], "gpu": ["ours-xla", "corrdim", "torch"], "tpu": []}
MOST_SECONDS = 30


def main(argv: Sequence[str]) -> int:
    hardware = timing.in_fresh_process(timing.hardware)
    platform = hardware["platform"]
    points, shape, tokens = (5000, "small", 1000) if platform == "cpu" else (116_000, "xl", 150_000)
    line = [sys.executable, "-m", "pytest", "-q", "--tb=short", *TESTS]
    failed = subprocess.run(line, cwd=Path(__file__).parents[1]).returncode != 0
    records = itertools.chain(
        counting.race(
            "made-up", points, ["ours", "product", *RIVALS[platform]], None, MOST_SECONDS
        ),
        texts.race_random_model(shape, tokens, DTYPE.value),
    )
    facts = {"hardware": hardware, "contract_holds": not failed}
    return report.publish(records, facts, OUTPUT.value) or int(failed)


if __name__ == "__main__":
    app.run(main)
