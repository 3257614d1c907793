"""The flags of `compare`."""

from absl import flags


def compare_flags(values: flags.FlagValues) -> None:
    pass
