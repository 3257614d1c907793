"""Timing in a fresh process, so that compile time and peak memory belong to one contender."""

import multiprocessing
import platform
import resource
import sys
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import Any

import psutil

MOST_REPEATS = 5
SECONDS_OF_REPEATS = 15


class Disagreement(Exception):
    """A contender's answer is not ours, so its time means nothing."""


def timed(call: Callable[[], Any]) -> tuple[float, Any]:
    start = time.perf_counter()
    answer = call()
    return time.perf_counter() - start, answer


def warm_up(call: Callable[[], Any], check: Callable[[Any], None]) -> dict[str, float]:
    """Checks a small job. The extra time of its first run is that of compiling and importing."""
    first, answer = timed(call)
    check(answer)
    second = timed(call)[0]
    return {"compile_seconds": max(first - second, 0), "trial_seconds": second}


def best_time(call: Callable[[], Any], check: Callable[[Any], None]) -> dict[str, Any]:
    """The best of a few runs, each of which is checked."""
    times: list[float] = []
    while len(times) < MOST_REPEATS and sum(times) < SECONDS_OF_REPEATS:
        seconds, answer = timed(call)
        check(answer)
        times.append(seconds)
    return {"seconds": min(times), "all_seconds": times, **_peak_memory()}


def _peak_memory() -> dict[str, float]:
    if sys.platform == "linux":  # There, getrusage also counts the parent's peak.
        peak = 1024 * int(Path("/proc/self/status").read_text().split("VmHWM:")[1].split()[0])
    else:
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    on_device = 0
    if (torch := sys.modules.get("torch")) and torch.cuda.is_initialized():
        on_device = torch.cuda.max_memory_allocated()
    elif jax := sys.modules.get("jax"):
        stats = [device.memory_stats() or {} for device in jax.local_devices()]
        on_device = max(entry.get("peak_bytes_in_use", 0) for entry in stats)
    return {"peak_gb": peak / 1e9, "device_peak_gb": on_device / 1e9}


def in_fresh_process(function: Callable[..., Any], *arguments: Any) -> Any:
    """The parent never starts JAX itself: a TPU serves only one process at a time."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(function, *arguments).result()


def hardware() -> dict[str, Any]:
    import jax

    from corrdim_jax.results import current_versions
    from corrdim_jax.streams import usable_cores

    processor = platform.processor()
    if sys.platform == "linux":
        lines = Path("/proc/cpuinfo").read_text().splitlines()
        facts = {key.strip(): value.strip() for key, _, value in (x.partition(":") for x in lines)}
        units = [unit for unit in facts.get("flags", "").split() if "bf16" in unit]
        processor = " ".join([facts.get("model name", processor), *units])
    return {
        "processor": processor,
        "cores": usable_cores(),
        "memory_gb": round(psutil.virtual_memory().total / 1e9),
        "platform": jax.default_backend(),
        "devices": [device.device_kind for device in jax.local_devices()],
        "versions": current_versions(),
    }
