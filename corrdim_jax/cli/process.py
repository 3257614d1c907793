"""Everything that belongs to the whole process, which the library itself never sets."""

import gc
import os
import signal
import sys
from collections.abc import Callable, Sequence
from typing import NoReturn

from corrdim_jax import files
from corrdim_jax.errors import InputError

INTERRUPTED = 128 + signal.SIGINT


def _interrupt(*_: object) -> NoReturn:
    # A KeyboardInterrupt can be swallowed, with a traceback, inside an import or a collection.
    files.abandon_writes()
    os.write(2, b"\ncorrdim-jax: interrupted.\n")
    os._exit(INTERRUPTED)


def _default_for_jax(name: str, value: str | int) -> None:
    """JAX's own variable decides, if it is set. JAX reads it only as it is imported."""
    if name.upper() not in os.environ:
        os.environ[name.upper()] = str(value)
        if jax := sys.modules.get("jax"):
            jax.config.update(name, value)


def _cache_compilations() -> None:
    """Keeps compiled kernels between commands."""
    folder = files.cache_folder() / "kernels"
    if "JAX_COMPILATION_CACHE_DIR" not in os.environ:
        try:
            files.check_writable(folder / "probe")
        except InputError:  # A read-only home costs a second of compiling, and nothing more.
            return
    _default_for_jax("jax_compilation_cache_dir", str(folder))
    _default_for_jax("jax_persistent_cache_min_compile_time_secs", 0)


def run_as_process(main: Callable[[Sequence[str]], int]) -> NoReturn:
    """Runs `main` on the command line, and exits with its status."""
    signal.signal(signal.SIGINT, _interrupt)
    sys.stdout.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    _cache_compilations()
    # Left alone, JAX takes three quarters of a GPU at once, which starves the bridge's PyTorch.
    os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")
    # The imports make many objects that live on. Sweeping them takes a fifth of a short run.
    gc.set_threshold(200_000)
    try:
        status = main(sys.argv[1:])
    except BrokenPipeError:  # The reader, such as `head`, has gone.
        os._exit(1)
    gc.freeze()
    sys.exit(status)
