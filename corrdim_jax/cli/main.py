"""The entry point: picks the command, parses its flags, and turns mistakes into messages."""

import importlib
import sys
from collections.abc import Callable, Sequence
from typing import NamedTuple, NoReturn

from absl import flags

from corrdim_jax import __version__
from corrdim_jax.cli.flags import describe
from corrdim_jax.cli.flags.compare import compare_flags
from corrdim_jax.cli.flags.grammar import grammar_flags
from corrdim_jax.cli.flags.measuring import demo_flags, fetch_flags, measure_flags, points_flags
from corrdim_jax.cli.flags.train import train_flags
from corrdim_jax.cli.process import run_as_process
from corrdim_jax.errors import InputError, one_of

MISTAKE = 2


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


def run() -> NoReturn:
    """The console script."""
    run_as_process(main)
