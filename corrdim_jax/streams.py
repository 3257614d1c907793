"""The driver: deals tasks to host threads, each of which feeds one device."""

import os
import sys
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import FIRST_EXCEPTION, ThreadPoolExecutor, wait
from typing import Any, TypeVar

import jax
from tqdm.auto import tqdm

Task = TypeVar("Task")
Outcome = TypeVar("Outcome")

MOST_CPU_STREAMS = 32


def local_devices() -> list[Any]:
    """Every device of this host, or the one that `jax.default_device` has picked."""
    chosen = jax.default_device.value
    return [chosen] if isinstance(chosen, jax.Device) else jax.local_devices(backend=chosen)


def platform() -> str:
    return local_devices()[0].platform


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1


def stream_devices(most: int) -> list[Any]:
    """The device of each stream, for at most `most` streams."""
    devices = local_devices()
    # XLA runs scatters and small fusions on one CPU thread, so each core gets a stream. On an
    # accelerator, a second stream keeps it busy while the first waits for its result.
    if platform() == "cpu":
        streams = max(len(devices), min(usable_cores(), MOST_CPU_STREAMS))
    else:
        streams = 2 * len(devices)
    return [devices[i % len(devices)] for i in range(max(1, min(streams, most)))]


def bar_options(shown: bool) -> dict[str, Any]:
    """A progress bar that waits a second, and does not flood a cluster's log."""
    return dict(
        disable=not shown,
        leave=False,
        delay=1,
        smoothing=0.05,
        mininterval=0.2 if sys.stderr.isatty() or "ipykernel" in sys.modules else 10,
        bar_format="{desc} {percentage:3.0f}% |{bar}| {elapsed} gone, {remaining} left",
    )


def deal(
    tasks: Sequence[Task],
    work: Callable[[Any, Iterator[Task]], Outcome],
    devices: Sequence[Any],
    label: str | None = None,
) -> list[Outcome]:
    """Runs `work(device, tasks)` in one thread for each entry of `devices`.

    The threads draw on one queue, so the outcome must not depend on who gets which task. A
    `label` turns on a progress bar.
    """
    queue, lock, stop = iter(tasks), threading.Lock(), threading.Event()
    x64 = jax.enable_x64.value  # Scoped to a thread, so each stream sets it again.
    bar = tqdm(total=len(tasks), desc=label, **bar_options(label is not None))

    def draw() -> Iterator[Task]:
        while not stop.is_set():
            with lock:
                task = next(queue, None)
            if task is None:
                return
            yield task
            with lock:
                bar.update()

    def stream(device: Any) -> Outcome:
        with jax.enable_x64(x64), jax.default_device(device):
            return work(device, draw())

    with bar, ThreadPoolExecutor(len(devices)) as pool:
        try:
            futures = [pool.submit(stream, device) for device in devices]
            wait(futures, return_when=FIRST_EXCEPTION)
        finally:
            stop.set()  # An error or Ctrl-C ends every stream at its next task.
    return [future.result() for future in futures]
