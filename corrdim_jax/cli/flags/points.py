"""The flags of `points`, with those that make points of a scalar series."""

from absl import flags

from corrdim_jax.cli.flags import define_number
from corrdim_jax.cli.flags.measuring import points_flags


def points_and_delay_flags(values: flags.FlagValues) -> None:
    points_flags(values)
    embedding = "Make Euclidean points of one column, from this many delayed copies of it."
    define_number(values, "embedding", int, None, embedding)
    define_number(values, "delay", int, 1, "The steps between those copies.")
