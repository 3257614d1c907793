"""The entry point: picks the command, parses its flags, and turns mistakes into messages."""

import gc
import importlib
import os
import signal
import sys
from collections.abc import Callable, Sequence
from typing import NamedTuple, NoReturn

from absl import flags

from corrdim_jax import __version__, files
from corrdim_jax.cli.flags import describe
from corrdim_jax.cli.flags.compare import compare_flags
from corrdim_jax.cli.flags.grammar import grammar_flags
from corrdim_jax.cli.flags.measuring import demo_flags, fetch_flags, measure_flags, points_flags
from corrdim_jax.cli.flags.train import train_flags
from corrdim_jax.errors import InputError, one_of

MISTAKE = 2
INTERRUPTED = 128 + signal.SIGINT


class Command(NamedTuple):
    """Its module, of the same name, has `run(values, arguments)`, which returns the exit status."""

    define_flags: Callable[[flags.FlagValues], None]
    arguments: str
    summary: str


COMMANDS = {
    "measure": Command(
        measure_flags,
        "FILE...",
        "Measure texts, FASTA, audio, token ids or trajectories. Takes folders, and - for stdin.",
    ),
    "points": Command(
        points_flags,
        "FILE...",
        "Measure rows made elsewhere, in .npy, .npz, .safetensors or CSV.",
    ),
    "compare": Command(
        compare_flags, "GROUP GROUP", "Compare the dimensions of two groups of stored results."
    ),
    "grammar": Command(grammar_flags, "", "Sample and measure the Random Language Model."),
    "train": Command(
        train_flags, "FILE", "Train a small GPT-2 on a file's own symbols, and measure the rest."
    ),
    "fetch": Command(fetch_flags, "MODEL...", "Download models, for a node with no network."),
    "demo": Command(demo_flags, "", "Measure a short text, and the same with its words shuffled."),
}
HELP = {"-h", "-help", "--help", "--helpshort", "--helpfull"}


def _dispatch(argv: Sequence[str]) -> int:
    if not argv or argv[0] in {*HELP, "help"}:
        print("usage: corrdim-jax COMMAND [FILE...] [--flag=VALUE...]\n")
        print(*(f"  {name:8} {command.summary}" for name, command in COMMANDS.items()), sep="\n")
        print("\n`corrdim-jax COMMAND --help` lists a command's flags.")
        return 0 if argv else MISTAKE
    if argv[0] == "--version":
        print(f"corrdim-jax {__version__}")
        return 0
    name = one_of("command", argv[0], COMMANDS)
    command, values = COMMANDS[name], flags.FlagValues()
    command.define_flags(values)
    usage = f"corrdim-jax {name} {command.arguments}".strip()
    if HELP & set(argv):
        print(f"usage: {usage}\n\n{command.summary}\n\n{describe(values)}")
        return 0
    try:
        arguments = values(list(argv))[1:]
    except flags.Error as error:
        raise InputError(f"{str(error).rstrip('.')}. See `corrdim-jax {name} --help`.") from error
    if bool(arguments) != bool(command.arguments):
        wanted = command.arguments.strip(".").split()[0].lower() if command.arguments else "file"
        raise InputError(
            f"{'No' if arguments else 'At least one'} {wanted} is needed. Usage: {usage}"
        )
    return importlib.import_module(f"corrdim_jax.cli.{name}").run(values, arguments)


def main(argv: Sequence[str]) -> int:
    """Runs a command line, without the program's name, and returns the exit status."""
    try:
        return _dispatch(argv)
    except InputError as error:
        print(f"corrdim-jax: {error}", file=sys.stderr)
        return MISTAKE


def _interrupt(*_: object) -> NoReturn:
    # A KeyboardInterrupt can be swallowed, with a traceback, inside an import or a collection.
    files.abandon_writes()
    os.write(2, b"\ncorrdim-jax: interrupted.\n")
    os._exit(INTERRUPTED)


def _cache_compilations() -> None:
    """Keeps compiled kernels between commands. JAX's own variables, if they are set, decide."""
    folder = files.cache_folder() / "kernels"
    if "JAX_COMPILATION_CACHE_DIR" not in os.environ:
        try:
            files.check_writable(folder / "probe")
        except InputError:  # A read-only home costs a second of compiling, and nothing more.
            return
        os.environ["JAX_COMPILATION_CACHE_DIR"] = str(folder)
    os.environ.setdefault("JAX_PERSISTENT_CACHE_MIN_COMPILE_TIME_SECS", "0")


def run() -> NoReturn:
    """The console script. Everything that belongs to the whole process is set here."""
    signal.signal(signal.SIGINT, _interrupt)
    sys.stdout.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    _cache_compilations()
    # Left alone, JAX takes three quarters of a GPU at once, which starves the bridge's PyTorch.
    os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")
    # The imports make a million objects that live on. Sweeping them takes a fifth of a short run.
    gc.set_threshold(200_000)
    try:
        status = main(sys.argv[1:])
        gc.freeze()
        sys.exit(status)
    except BrokenPipeError:  # The reader, such as `head`, has gone.
        os._exit(1)
