"""The flags of `grammar`."""

from absl import flags

from corrdim_jax import grammar_defaults as defaults

# Each takes a list, and the lists make a grid: its type, its default and its help.
GRID_FLAGS = {
    "model": (str, defaults.PROBABILISTIC, f"Any of {', '.join(defaults.MODELS)}."),
    "hidden": (int, 40, "N, the number of hidden symbols."),
    "observed": (int, defaults.OBSERVED, "T, the number of observed symbols."),
    "surface_temperature": (float, defaults.SURFACE_TEMPERATURE, "The paper's ε̃_s."),
    "deep_temperature": (float, 0.01, "The paper's ε̃_d. The transition is near 1/ln²N."),
}
COUNT_FLAGS = {
    "grammars": (defaults.GRAMMARS, "Grammars at each point of the grid."),
    "sentences": (defaults.SENTENCES, "Sentences from each grammar."),
    "block_length": (defaults.BLOCK_LENGTH, "Measure the entropies of blocks up to this long."),
    "proposals": (defaults.PROPOSALS, f"The length of each chain, under {defaults.CHAIN}."),
}


def grammar_flags(values: flags.FlagValues) -> None:
    for name, (_, value, text) in GRID_FLAGS.items():
        flags.DEFINE_string(name, str(value), f"{text} A list makes a grid.", values)
    for name, (count, text) in COUNT_FLAGS.items():
        flags.DEFINE_integer(name, count, text, flag_values=values)
    xi = "The length beyond which sentences are exponentially rare."
    flags.DEFINE_float("xi", defaults.XI, xi, flag_values=values)
    flags.DEFINE_integer("seed", 0, "Fixes the grammars and their sentences.", flag_values=values)
    batch = "Grammars sampled in one call. By default it suits the device."
    flags.DEFINE_integer("batch", None, batch, flag_values=values)
    corpus = "Measure nothing, and save the first grammar's sentences: .npy, .txt or .trees."
    flags.DEFINE_list("corpus", [], corpus, values)
    flags.DEFINE_bool("json", False, "Print one JSON object for each point.", values)
    flags.DEFINE_string("plot", None, "Save a plot of the transition: .png, .pdf or .svg.", values)
    flags.DEFINE_bool("progress", True, "Show a progress bar on standard error.", values)
