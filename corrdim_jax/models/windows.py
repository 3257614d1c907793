"""Sliding windows: which tokens each row sees, and the pass of a network over them."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from corrdim_jax import streams
from corrdim_jax.errors import InputError, ModelError
from corrdim_jax.models.head import Rows
from corrdim_jax.models.reading import Reading

CPU_TOKENS_PER_BATCH = 512
MOST_BATCH_VALUES = 1 << 24


class Batch(NamedTuple):
    """Windows of one shape.

    Window i holds the `context` tokens from `starts[i]`. It yields `keep` rows, for positions
    `firsts[i]` on, and owns those below `stops[i]`.
    """

    starts: np.ndarray
    firsts: np.ndarray
    stops: np.ndarray
    keep: int


def plan(skip: int, stop: int, context: int, stride: int, windows_per_batch: int) -> list[Batch]:
    """Batches that own each position from `skip` up to `stop` once, except position 0."""
    firsts = np.arange(skip, stop, stride)
    starts = np.maximum(firsts + stride - 1 - context, 0)
    stops = np.minimum(firsts + stride, stop)
    batches = []
    # Runs near the start of the text share one window. Past a batch, it pays to run it once, whole.
    opening = np.count_nonzero(starts == 0)
    if opening > windows_per_batch:
        batches.append(Batch(starts[:1], np.array([1]), stops[opening - 1 : opening], context))
        starts, firsts, stops = starts[opening:], firsts[opening:], stops[opening:]
    for i in range(0, len(starts), windows_per_batch):
        # The last batch is padded with windows that own nothing, so that it keeps its shape.
        picks = np.arange(i, i + windows_per_batch)
        owned = np.where(picks < len(starts), stops.take(picks, mode="clip"), 0)
        first = np.maximum(firsts.take(picks, mode="clip"), 1)
        batches.append(Batch(starts.take(picks, mode="clip"), first, owned, stride))
    return batches


def run_windows(reading: Reading, ids: np.ndarray, progress: bool) -> Rows:
    """One row for each position of `ids` from `reading.skip` on, except position 0.

    Music has several ids at each position, of which the first is predicted.
    """
    model, context, stride = reading.model, reading.context, reading.stride
    runner, buckets, predicted = model.runner, reading.columns, ids.reshape(len(ids), -1)[:, 0]
    on_cpu = streams.platform() == "cpu"
    tokens = CPU_TOKENS_PER_BATCH if on_cpu else runner.accelerator_tokens_per_batch
    windows = max(1, min(tokens // context, MOST_BATCH_VALUES // (stride * buckets)))
    batches = plan(reading.skip, len(ids), context, stride, windows)
    try:
        devices = runner.start(len(batches))
    except InputError as error:
        raise ModelError(str(error)) from error
    begin = max(reading.skip, 1)
    count = len(ids) - begin
    rows = Rows(
        probs=np.empty((count, buckets), np.float32),
        top_token=np.empty(count, np.int32),
        top_probability=np.empty(count, np.float32),
        entropy=np.empty(count, np.float32),
        surprisal=np.empty(count, np.float32),
        word_probs=np.empty((count, len(reading.words)), np.float32),
        log_probs=np.empty((count, buckets), np.float32) if reading.log_probs else None,
    )
    wanted = dict(buckets=buckets, words=tuple(reading.words.values()), logs=reading.log_probs)

    def work(device: Any, batches: Iterator[Batch]) -> None:
        for batch in batches:
            # Attention is causal, so what fills a window past the end of the text is never seen.
            window = ids.take(batch.starts[:, None] + np.arange(context), axis=0, mode="clip")
            if reading.bos:
                window = np.pad(window, ((0, 0), (1, 0)), constant_values=model.start_token or 0)
            positions = batch.firsts[:, None] + np.arange(batch.keep)
            offsets = (batch.firsts - 1 - batch.starts + reading.bos).astype(np.int32)
            targets = predicted.take(positions, mode="clip")
            made = runner.rows(device, window, offsets, targets, **wanted)
            owned = (positions >= begin) & (positions < batch.stops[:, None])
            for field, values in zip(rows, made, strict=True):
                if field is not None:
                    field[positions[owned] - begin] = np.asarray(values)[owned.ravel()]

    streams.deal(batches, work, devices, "Running the model" if progress else None)
    broken = ~np.isfinite(rows.top_probability)
    if broken.any():
        raise InputError(
            f"{model.name} gave NaN at position {begin + broken.argmax():,}. Its weights are "
            f"damaged, or overflow in {model.dtype}. Try dtype float32, or fetch it again."
        )
    return rows
