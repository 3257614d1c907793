"""The defaults and limits of a measurement. Light to import, so that `--help` answers at once."""

from typing import Any

DEFAULT_MODEL = "openai-community/gpt2"
DEFAULT_MUSIC_MODEL = "facebook/musicgen-small"
DEFAULT_CONTEXT = 512
DEFAULT_TOKENS = 150_000
DEFAULT_ETA = 0.5
DEFAULT_BUCKETS = 1000
DEFAULT_SHARES = (1e-4, 0.1)
TRAINING: dict[str, Any] = dict(
    snapshots=10,
    held_out=0.1,
    context=128,
    width=64,
    layers=2,
    heads=2,
    batch=16,
    learning_rate=3e-3,
)
LEAST_PAIRS = 100  # No fit reaches below this many pairs.

FISHER_RAO = "fisher-rao"
EUCLIDEAN = "euclidean"
LOG_PROBABILITY = "log-probability"
METRICS = {FISHER_RAO: "Fisher-Rao", EUCLIDEAN: "Euclidean", LOG_PROBABILITY: "Log-probability"}
SHUFFLES = ("words", "tokens")
DTYPES = ("float32", "bfloat16", "float16")

# The options of a study, which are also the flags of `measure`.
STUDY: dict[str, Any] = {
    **dict(eta=DEFAULT_ETA, buckets=DEFAULT_BUCKETS, metric=FISHER_RAO, tokens=DEFAULT_TOKENS),
    **dict(theiler=0, skip=0, seed=0, clean=(), progress=True),
    **dict.fromkeys(("bos", "plateau", "random_weights", "bridge", "trust_remote_code"), False),
    **dict.fromkeys(("model", "revision", "dtype", "shards", "context", "stride", "shuffle")),
    **dict.fromkeys(("entropy_above", "entropy_below", "top_word", "probability_above")),
    **dict.fromkeys(("shares", "between", "backend", "encoding", "trajectory")),
}
