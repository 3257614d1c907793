"""Compiling kernels that keep to one core, since each core has a stream of its own."""

import functools
from collections.abc import Callable
from typing import Any

import jax

# XLA would hand the small steps of a pass between threads, which costs more than the steps do.
ONE_THREAD = {
    "xla_disable_hlo_passes": "cpu-parallel-task-assigner",
    "xla_cpu_scheduler_type": "CPU_SCHEDULER_TYPE_MEMORY_OPTIMIZED",
}


@functools.cache
def _options() -> dict[str, Any]:
    try:
        jax.jit(lambda x: x, compiler_options=ONE_THREAD).lower(0).compile()
    except (jax.errors.JaxRuntimeError, ValueError):  # An XLA without these options is only slower.
        return {}
    return ONE_THREAD


@functools.cache
def compiled(kernel: Callable[..., Any], *static: Any) -> Callable[..., Any]:
    """`kernel` under `jit`, with its first arguments fixed."""
    return jax.jit(functools.partial(kernel, *static), compiler_options=_options())
