"""The flags of `compare`."""

from absl import flags

from corrdim_jax.cli.flags import define_number


def compare_flags(values: flags.FlagValues) -> None:
    quantity = "What to compare: dimension, slope, full_slope, mean_loss, mean_entropy, kept_share."
    flags.DEFINE_string("quantity", "dimension", quantity, values)
    varying = "The settings that are meant to differ, such as model or context."
    flags.DEFINE_list("varying", [], varying, values)
    groups = "A,B: two groups, models or revisions of one study's folder. A+C must match both."
    flags.DEFINE_list("groups", [], groups, values)
    flags.DEFINE_list("labels", None, "FIRST,SECOND: names for the groups.", values)
    define_number(values, "seed", int, 0, "Of the permutation test.")
    flags.DEFINE_bool("json", False, "Print the comparison as one JSON object.", values)
    flags.DEFINE_string("plot", None, "Save a plot of both groups: .png, .pdf or .svg.", values)
