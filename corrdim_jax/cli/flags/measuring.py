"""The flags of `measure`, `points` and `demo`."""

from absl import flags

from corrdim_jax import settings
from corrdim_jax.cli.flags import define_number

MODEL_FLAGS = ("model", "dtype", "context", "stride", "skip", "tokens", "bos")


def _model(values: flags.FlagValues) -> None:
    name = "A name on the Hugging Face Hub, or a folder."
    flags.DEFINE_string("model", settings.DEFAULT_MODEL, name, values)
    flags.DEFINE_enum("dtype", "float32", settings.DTYPES, "Of the model's products.", values)


def _reports(values: flags.FlagValues, plot: str | None) -> None:
    flags.DEFINE_bool("json", False, "Print one JSON object for each result.", values)
    flags.DEFINE_string("plot", plot, "Save a plot of all results: .png, .pdf or .svg.", values)
    flags.DEFINE_bool("progress", True, "Show a progress bar on standard error.", values)


def _measurement(values: flags.FlagValues) -> None:
    _reports(values, plot=None)
    output = "Save each result in this folder, and skip those that are there already."
    flags.DEFINE_string("output", None, output, values)
    flags.DEFINE_string("encoding", None, "Overrule the encoding that is detected.", values)
    eta = "Keep rows whose largest probability is below this; none keeps all."
    define_number(values, "eta", float, settings.DEFAULT_ETA, eta)
    buckets = "Sum probabilities by index modulo this; none keeps whole rows."
    define_number(values, "buckets", int, settings.DEFAULT_BUCKETS, buckets)
    flags.DEFINE_enum(
        "metric", settings.FISHER_RAO, list(settings.METRICS), "The distance.", values
    )
    define_number(values, "theiler", int, 0, "Count only pairs more than this many steps apart.")
    flags.DEFINE_list("shares", None, "LOW,HIGH: the range of C to fit (1e-4,0.1).", values)
    flags.DEFINE_list("between", None, "LOW,HIGH: a range of radii to fit instead.", values)
    flags.DEFINE_bool("plateau", False, "Fit the longest straight run in the range.", values)
    backend = "The histogram: xla, private or one-hot. By default it suits the device."
    flags.DEFINE_string("backend", None, backend, values)


def measure_flags(values: flags.FlagValues) -> None:
    _measurement(values)
    _model(values)
    define_number(
        values, "context", int, settings.DEFAULT_CONTEXT, "The most tokens that a row sees."
    )
    stride = "Rows from each window: by default half the context, or 1 below a context of 128."
    define_number(values, "stride", int, None, stride)
    define_number(values, "skip", int, 0, "Tokens to pass over. They still serve as context.")
    tokens = "The most positions to measure; none measures all."
    define_number(values, "tokens", int, settings.DEFAULT_TOKENS, tokens)
    flags.DEFINE_bool("bos", False, "Put the model's start token before each window.", values)
    flags.DEFINE_list("clean", [], "Any of the steps gutenberg, aozora, spaces and unwrap.", values)
    trajectory = (
        "Save the rows of the one input in this new file, to measure again without the model."
    )
    flags.DEFINE_string("trajectory", None, trajectory, values)


def points_flags(values: flags.FlagValues) -> None:
    _measurement(values)
    flags.DEFINE_bool("logits", False, "The rows are logits or log-probabilities.", values)
    flags.DEFINE_string("key", None, "The array to read, of several in a file.", values)
    flags.DEFINE_list("columns", [], "The columns of a CSV to read: names, or from 1.", values)


def demo_flags(values: flags.FlagValues) -> None:
    _reports(values, plot="corrdim-demo.png")
    _model(values)
