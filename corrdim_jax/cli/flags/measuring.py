"""The flags of `measure`, `points`, `fetch` and `demo`."""

from absl import flags

from corrdim_jax import settings
from corrdim_jax.cli.flags import define_number


def _model(values: flags.FlagValues, note: str = "") -> None:
    name = f"A name on the Hugging Face Hub, or a folder.{note}"
    flags.DEFINE_string("model", settings.DEFAULT_MODEL, name, values)
    flags.DEFINE_enum("dtype", "float32", settings.DTYPES, "Of the model's products.", values)


def report_flags(values: flags.FlagValues, plot: str | None) -> None:
    flags.DEFINE_bool("json", False, "Print one JSON object for each result.", values)
    flags.DEFINE_string("plot", plot, "Save a plot of all results: .png, .pdf or .svg.", values)
    flags.DEFINE_bool("progress", True, "Show a progress bar on standard error.", values)


def eta_flag(values: flags.FlagValues) -> None:
    eta = "Keep rows whose largest probability is below this; none keeps all."
    define_number(values, "eta", float, settings.DEFAULT_ETA, eta)


def _encoding(values: flags.FlagValues) -> None:
    flags.DEFINE_string("encoding", None, "Overrule the encoding that is detected.", values)


def text_flags(values: flags.FlagValues) -> None:
    _encoding(values)
    flags.DEFINE_list("clean", [], "Any of the steps gutenberg, aozora, spaces and unwrap.", values)


def _measurement(values: flags.FlagValues) -> None:
    report_flags(values, plot=None)
    output = "Save each result in this folder, and skip those that are there already."
    flags.DEFINE_string("output", None, output, values)
    eta_flag(values)
    buckets = "Sum probabilities by index modulo this; none keeps whole rows."
    define_number(values, "buckets", int, settings.DEFAULT_BUCKETS, buckets)
    metric = f"The distance: {', '.join(settings.METRICS)}."
    flags.DEFINE_enum("metric", settings.FISHER_RAO, list(settings.METRICS), metric, values)
    define_number(values, "theiler", int, 0, "Count only pairs more than this many steps apart.")
    flags.DEFINE_list("shares", None, "LOW,HIGH: the range of C to fit (1e-4,0.1).", values)
    flags.DEFINE_list("between", None, "LOW,HIGH: a range of radii to fit instead.", values)
    flags.DEFINE_bool("plateau", False, "Fit the longest straight run in the range.", values)
    backend = "The histogram: xla, private or one-hot. By default it suits the device."
    flags.DEFINE_string("backend", None, backend, values)


def _loading(values: flags.FlagValues) -> None:
    _model(values, f" Audio has its own default, {settings.DEFAULT_MUSIC_MODEL}.")
    fetch_flags(values)
    flags.DEFINE_bool("bridge", False, "Run the model on PyTorch, even if it has a port.", values)
    shards = "Devices that share one copy of the weights: by default, as few as hold them."
    define_number(values, "shards", int, None, shards)
    flags.DEFINE_bool("random_weights", False, "A control: use untrained weights.", values)
    shuffle = "A control: put the words or the tokens in a random order."
    flags.DEFINE_enum("shuffle", None, settings.SHUFFLES, shuffle, values)
    define_number(values, "seed", int, 0, "Fixes the controls.")


def _windows(values: flags.FlagValues) -> None:
    context = "The most tokens that a row sees: by default 512, or the model's limit if less."
    define_number(values, "context", int, None, context)
    stride = "Rows from each window: by default half the context, or 1 below a context of 128."
    define_number(values, "stride", int, None, stride)
    define_number(values, "skip", int, 0, "Tokens to pass over. They still serve as context.")
    tokens = "The most positions to measure; none measures all."
    define_number(values, "tokens", int, settings.DEFAULT_TOKENS, tokens)
    flags.DEFINE_bool("bos", False, "Put the model's start token before each window.", values)


def _selection(values: flags.FlagValues) -> None:
    define_number(values, "entropy_above", float, None, "Keep rows with at least this many bits.")
    define_number(values, "entropy_below", float, None, "Keep rows with fewer bits than this.")
    flags.DEFINE_string("top_word", None, "Keep rows whose likeliest token is this one.", values)
    above = "Keep rows whose largest probability is above this. Give --eta=none with it."
    define_number(values, "probability_above", float, None, above)


def measure_flags(values: flags.FlagValues) -> None:
    for define in (_measurement, _loading, _windows, text_flags, _selection):
        define(values)
    flags.DEFINE_list("models", None, "Measure each file under each of these models.", values)
    flags.DEFINE_list("revisions", None, "And under each of these revisions.", values)
    flags.DEFINE_string(
        "shard", None, "I/N: do one of N shares of the work, into --output.", values
    )
    trajectory = (
        "Save the rows of the one input in this new file, to measure again without the model."
    )
    flags.DEFINE_string("trajectory", None, trajectory, values)


def points_flags(values: flags.FlagValues) -> None:
    _measurement(values)
    _encoding(values)
    flags.DEFINE_bool("logits", False, "The rows are logits or log-probabilities.", values)
    flags.DEFINE_string("key", None, "The array to read, of several in a file.", values)
    flags.DEFINE_list("columns", [], "The columns of a CSV to read: names, or from 1.", values)
    embedding = "Make Euclidean points of one column, from this many delayed copies of it."
    define_number(values, "embedding", int, None, embedding)
    define_number(values, "delay", int, 1, "The steps between those copies.")


def fetch_flags(values: flags.FlagValues) -> None:
    flags.DEFINE_string("revision", None, "A branch, tag or commit, or a training step.", values)
    flags.DEFINE_bool("trust_remote_code", False, "Let the model's own Python code run.", values)


def demo_flags(values: flags.FlagValues) -> None:
    report_flags(values, plot="corrdim-demo.png")
    _model(values)
