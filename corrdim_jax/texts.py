"""From a text or a recording to a trajectory or a result."""

import os
from collections.abc import Iterable
from typing import Any

import numpy as np

from corrdim_jax import limits
from corrdim_jax.errors import InputError
from corrdim_jax.inputs.audio import Audio, read_audio
from corrdim_jax.inputs.hashes import input_hash
from corrdim_jax.measuring import measure
from corrdim_jax.models.loading import open_model
from corrdim_jax.models.reading import Reading
from corrdim_jax.models.windows import run_windows
from corrdim_jax.results import Measurement, current_versions
from corrdim_jax.selection import checked_settings, require_points
from corrdim_jax.settings import (
    DEFAULT_BUCKETS,
    DEFAULT_ETA,
    DEFAULT_MODEL,
    DEFAULT_MUSIC_MODEL,
    DEFAULT_TOKENS,
    FISHER_RAO,
    LOG_PROBABILITY,
)
from corrdim_jax.trajectories import Trajectory

# The trajectory, the selected rows, and their blocks in 32 and 16 bits.
BYTES_PER_VALUE_MEASURED = 4 + 4 + 4 + 2
PASSAGE_TOKENS = 16


def trajectory(
    model: Any,
    text_or_ids: Any,
    *,
    context: int | None = None,
    stride: int | None = None,
    buckets: int | None = DEFAULT_BUCKETS,
    skip: int = 0,
    tokens: int | None = DEFAULT_TOKENS,
    bos: bool = False,
    words: Iterable[str | int] = (),
    log_probs: bool = False,
    shuffle: str | None = None,
    random_weights: bool = False,
    seed: int = 0,
    dtype: Any = None,
    revision: str | int | None = None,
    progress: bool = True,
) -> Trajectory:
    """Runs a model over a text once, and keeps every row for `measure`.

    Args:
        model: A name on the Hugging Face Hub, a folder, what `load_model` or `bridge` returns, or
            a function from token ids to logits.
        text_or_ids: A string, token ids or `Audio`. Line ends become LF, and accents are composed.
        context: The most tokens that a row sees (c). By default 512, or the model's limit if that
            is less, and 30 seconds of music.
        stride: Rows taken from each window. 1 is the paper's exact definition. By default it is
            half the context, or 1 for a context below 128.
        buckets: Sums probabilities by token index modulo this number (M). None keeps whole rows.
        skip: Tokens to pass over. They still serve as context. At 0, a model from `train` passes
            over its own training data.
        tokens: The most positions to measure. None measures all.
        bos: Puts the model's start token before each window.
        words: Tokens, as text or ids, whose own probabilities are kept too.
        log_probs: Also keeps what the log-probability metric needs, which doubles the size.
        shuffle: Puts the "words" or the "tokens" that are read in a random order.
        random_weights: As in `load_model`.
        seed: Fixes the shuffle and the random weights.
        dtype: As in `load_model`.
        revision: As in `load_model`.
        progress: Shows a bar on standard error, once the work has taken a second.
    """
    model = open_model(model, dtype, revision, random_weights, seed)
    windows = dict(context=context, stride=stride, skip=skip, tokens=tokens, bos=bos)
    kept = dict(buckets=buckets, words=words, log_probs=log_probs)
    reading = Reading.checked(model, shuffle=shuffle, seed=seed, **windows, **kept)
    return run_model(reading, text_or_ids, progress)


def measure_text(
    text: Any,
    model: Any = DEFAULT_MODEL,
    context: int | None = None,
    stride: int | None = None,
    eta: float | None = DEFAULT_ETA,
    buckets: int | None = DEFAULT_BUCKETS,
    metric: str = FISHER_RAO,
    theiler: int = 0,
    skip: int = 0,
    tokens: int | None = DEFAULT_TOKENS,
    bos: bool = False,
    *,
    shuffle: str | None = None,
    random_weights: bool = False,
    seed: int = 0,
    dtype: Any = None,
    revision: str | int | None = None,
    backend: str | None = None,
    progress: bool = True,
) -> Measurement:
    """Measures the correlation dimension of a text, as a language model sees it.

    It is `measure(trajectory(model, text))`, whose arguments it takes, with every check that can
    be made before the model runs made first.
    """
    counting = checked_settings(eta, buckets, metric, theiler, backend)
    model = open_model(model, dtype, revision, random_weights, seed)
    windows = dict(context=context, stride=stride, skip=skip, tokens=tokens, bos=bos)
    kept = dict(buckets=buckets, log_probs=metric == LOG_PROBABILITY)
    reading = Reading.checked(model, shuffle=shuffle, seed=seed, **windows, **kept)
    rows = run_model(reading, text, progress, to_measure_with=counting)
    return measure(rows, **counting, backend=backend, progress=progress)


def measure_audio(audio: Any, model: Any = DEFAULT_MUSIC_MODEL, **options: Any) -> Measurement:
    """Measures a recording, given as `Audio` or a file. It takes the options of `measure_text`."""
    if isinstance(audio, str | os.PathLike):
        audio = read_audio(audio)
    if not isinstance(audio, Audio):
        raise InputError("measure_audio takes a file, or samples as Audio(samples, rate).")
    return measure_text(audio, model, **options)


def run_model(
    reading: Reading,
    text_or_ids: Any,
    progress: bool,
    to_measure_with: dict[str, Any] | None = None,
    source: dict[str, Any] | None = None,
) -> Trajectory:
    """The trajectory of a text. Given a count's settings, it first checks that they can be met."""
    reading, notes = reading.past_training(text_or_ids)
    ids, cut = reading.token_ids(text_or_ids)
    positions = np.arange(max(reading.skip, 1), len(ids), dtype=np.int32)
    rows, columns = len(positions), reading.columns
    if to_measure_with:
        require_points(rows, rows, None, to_measure_with["theiler"])
    per_value = (BYTES_PER_VALUE_MEASURED if to_measure_with else 4) + 4 * reading.log_probs
    limits.require_memory(per_value * rows * columns, f"{rows:,} rows of {columns:,} columns")
    return Trajectory(
        **run_windows(reading, ids, progress)._asdict(),
        positions=positions,
        words=reading.words,
        vocabulary=reading.model.vocabulary,
        settings=reading.settings,
        source=source or _source_of(text_or_ids),
        notes=getattr(text_or_ids, "notes", []) + notes + cut,
        versions={**current_versions()},
    )


def _source_of(content: Any) -> dict[str, Any]:
    return getattr(content, "source", None) or {"sha256": input_hash(content)}


def passages(rows: Trajectory, text: Any, positions: Iterable[int], model: Any = None) -> list[str]:
    """For each position, the words before it and then, in ⟦ ⟧, the token that came.

    A trajectory does not hold its text, so that must be given, as it was to `trajectory`.
    """
    given, made = _source_of(text), rows.settings
    if any(given.get(key) != rows.source.get(key) for key in ("sha256", "encoding", "clean")):
        raise InputError("This is not the text that the rows were made from. Read it as before.")
    model = rows.own_model() if model is None else open_model(model)
    names = ("context", "stride", "skip", "tokens", "bos", "buckets")
    reading = Reading.checked(
        model, shuffle=made.get("shuffle"), seed=made.get("seed", 0), **{n: made[n] for n in names}
    )
    ids = reading.token_ids(text)[0]
    shown = []
    for at in positions:
        start = max(at - PASSAGE_TOKENS, 0)
        # A token that is decoded alone may lose its space, or be half of a character.
        whole = model.decode(ids[start : at + 1])
        before = os.path.commonprefix([model.decode(ids[start:at]), whole])  # noqa: RUF071
        shown.append(f"{before}⟦{whole[len(before) :]}⟧")
    return shown
