"""From a text to a trajectory or a result."""

from typing import Any

import numpy as np

from corrdim_jax import limits
from corrdim_jax.inputs.text import Text
from corrdim_jax.measuring import measure
from corrdim_jax.models.reading import Reading, input_hash, open_model
from corrdim_jax.models.windows import run_windows
from corrdim_jax.results import Measurement, current_versions
from corrdim_jax.selection import checked_settings, require_points
from corrdim_jax.settings import (
    DEFAULT_BUCKETS,
    DEFAULT_CONTEXT,
    DEFAULT_ETA,
    DEFAULT_MODEL,
    DEFAULT_TOKENS,
    FISHER_RAO,
)
from corrdim_jax.trajectories import Trajectory

# The trajectory, the selected rows, and their blocks in 32 and 16 bits.
BYTES_PER_VALUE_MEASURED = 4 + 4 + 4 + 2


def trajectory(
    model: Any,
    text_or_ids: Any,
    *,
    context: int = DEFAULT_CONTEXT,
    stride: int | None = None,
    buckets: int | None = DEFAULT_BUCKETS,
    skip: int = 0,
    tokens: int | None = DEFAULT_TOKENS,
    bos: bool = False,
    dtype: Any = None,
    progress: bool = True,
) -> Trajectory:
    """Runs a model over a text once, and keeps every row for `measure`.

    Args:
        model: A name on the Hugging Face Hub, a folder, or what `load_model` returns.
        text_or_ids: A string, or token ids. Line ends become LF, and accents are composed.
        context: The most tokens that a row sees (c).
        stride: Rows taken from each window. 1 is the paper's exact definition. By default it is
            half the context, or 1 for a context below 128.
        buckets: Sums probabilities by token index modulo this number (M). None keeps whole rows.
        skip: Tokens to pass over. They still serve as context.
        tokens: The most positions to measure. None measures all.
        bos: Puts the model's start token before each window.
        dtype: As in `load_model`.
        progress: Shows a bar on standard error, once the work has taken a second.
    """
    windows = dict(context=context, stride=stride, skip=skip, tokens=tokens, bos=bos)
    reading = Reading.checked(open_model(model, dtype), buckets=buckets, **windows)
    return run_model(reading, text_or_ids, progress)


def measure_text(
    text: Any,
    model: Any = DEFAULT_MODEL,
    context: int = DEFAULT_CONTEXT,
    stride: int | None = None,
    eta: float | None = DEFAULT_ETA,
    buckets: int | None = DEFAULT_BUCKETS,
    metric: str = FISHER_RAO,
    theiler: int = 0,
    skip: int = 0,
    tokens: int | None = DEFAULT_TOKENS,
    bos: bool = False,
    *,
    dtype: Any = None,
    backend: str | None = None,
    progress: bool = True,
) -> Measurement:
    """Measures the correlation dimension of a text, as a language model sees it.

    It is `measure(trajectory(model, text))`, whose arguments it takes, with every check that can
    be made before the model runs made first.
    """
    counting = checked_settings(eta, buckets, metric, theiler, backend)
    windows = dict(context=context, stride=stride, skip=skip, tokens=tokens, bos=bos)
    reading = Reading.checked(open_model(model, dtype), buckets=buckets, **windows)
    rows = run_model(reading, text, progress, to_measure_with=counting)
    return measure(rows, **counting, backend=backend, progress=progress)


def run_model(
    reading: Reading,
    text_or_ids: Any,
    progress: bool,
    to_measure_with: dict[str, Any] | None = None,
) -> Trajectory:
    """The trajectory of a text. Given a count's settings, it first checks that they can be met."""
    ids, notes = reading.token_ids(text_or_ids)
    positions = np.arange(max(reading.skip, 1), len(ids), dtype=np.int32)
    rows, columns = len(positions), reading.columns
    if to_measure_with:
        require_points(rows, rows, None, to_measure_with["theiler"])
    per_value = BYTES_PER_VALUE_MEASURED if to_measure_with else 4
    limits.require_memory(per_value * rows * columns, f"{rows:,} rows of {columns:,} columns")
    from_file = isinstance(text_or_ids, Text)
    return Trajectory(
        **run_windows(reading, ids, progress)._asdict(),
        positions=positions,
        vocabulary=reading.model.vocabulary,
        settings=reading.settings,
        source=text_or_ids.source if from_file else {"sha256": input_hash(text_or_ids)},
        notes=text_or_ids.notes + notes if from_file else notes,
        versions={**current_versions()},
    )
