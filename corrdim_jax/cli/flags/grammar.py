"""The flags of `grammar`."""

from absl import flags


def grammar_flags(values: flags.FlagValues) -> None:
    pass
