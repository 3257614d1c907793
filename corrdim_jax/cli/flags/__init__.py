"""The commands' flags, which have the names of the library's arguments.

Nothing here imports JAX, so that `--help` and a mistyped flag answer at once.
"""

from collections.abc import Callable
from typing import Any

from absl import flags


class _OrNone(flags.ArgumentParser):
    """A number, or the word "none"."""

    def __init__(self, number: Callable[[str], Any]) -> None:
        self._number = number

    def parse(self, argument: Any) -> Any:
        try:
            return None if str(argument).lower() == "none" else self._number(argument)
        except ValueError:
            kind = "a whole number" if self._number is int else "a number"
            raise ValueError(f"give {kind}, or none") from None


def define_number(values: flags.FlagValues, name: str, kind: Any, default: Any, help: str) -> None:
    flags.DEFINE(_OrNone(kind), name, default, help, values, flags.ArgumentSerializer())


def describe(values: flags.FlagValues) -> str:
    """A line for each flag, with its default."""
    lines = []
    for name in values:
        flag = values[name]
        usage = f"--no{name}" if flag.default is True else f"--{name}"
        if not flag.boolean:
            usage += f"={flag.default if flag.default not in (None, [], '') else '...'}"
        help_text = f"Do not {flag.help.lower()}" if flag.default is True else flag.help
        lines.append(f"  {usage}\n      {help_text}")
    return "\n".join(lines)
