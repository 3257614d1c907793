"""The race from a text to its dimension, with the model already loaded."""

import importlib.util
import json
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks import timing
from corrdim_jax.settings import DEFAULT_BUCKETS, DEFAULT_CONTEXT

TRIAL_TOKENS = 400
CORRDIM_STEP = DEFAULT_CONTEXT // 10
OURS = {
    "ours": {},
    f"ours-stride-{CORRDIM_STEP}": {"stride": CORRDIM_STEP},
    "ours-bfloat16": {"dtype": "bfloat16"},
}
# Of the distance between two rows for one context. Rows for different ones are about 2 apart.
TOLERANCE = {"float32": 1e-3, "bfloat16": 0.5}
SHAPES = {"small": (768, 12, 12), "xl": (1600, 48, 25)}


def _prepare(tokens: int, book: str | None, name: str) -> tuple[str, str, np.ndarray]:
    """The text, its opening, and our rows for the opening, where every window sees the same."""
    import corrdim_jax as cd
    from benchmarks.inputs import prose

    model = cd.load_model(name)
    ids = model.encode(prose(book), tokens)
    if len(ids) < tokens:
        raise cd.InputError(f"The text has only {len(ids):,} tokens. Give a longer --book.")
    text, opening = model.tokenizer.decode(ids), model.tokenizer.decode(ids[:TRIAL_TOKENS])
    return text, opening, cd.trajectory(model, opening).probs


def _check(rows: np.ndarray, expected: np.ndarray, tolerance: float) -> None:
    distance = 2 * np.linalg.norm(np.sqrt(rows) - np.sqrt(expected), axis=1).max()
    if not distance < tolerance:
        raise timing.Disagreement(f"one of its rows is {distance:.3g} away from ours")


def _ours(name: str, options: dict[str, Any]) -> tuple[Any, Any]:
    import corrdim_jax as cd

    model = cd.load_model(name, options.get("dtype"))
    return (
        lambda text: cd.measure_text(text, model, tokens=None, progress=False, **options),
        lambda text: cd.trajectory(model, text, progress=False, **options).probs,
    )


def _corrdim(name: str) -> tuple[Any, Any]:
    """It measures another distance between its rows, so the rows are what is compared."""
    import corrdim
    import torch

    model = corrdim.models.TransformersModelWrapper(name, torch_dtype=torch.float32)
    backend = "triton" if torch.cuda.is_available() else "pytorch_fast"
    options = dict(context_length=DEFAULT_CONTEXT, dim_reduction=DEFAULT_BUCKETS, backend=backend)

    def rows(text: str) -> np.ndarray:
        probs = model.get_log_probabilities(text, DEFAULT_CONTEXT)[:-1].exp().cpu().numpy()
        return np.stack([probs[:, i::DEFAULT_BUCKETS].sum(1) for i in range(DEFAULT_BUCKETS)], 1)

    return lambda text: corrdim.measure_text(text, model, precision=torch.float32, **options), rows


def _time(
    contender: str, name: str, text: str, opening: str, expected: np.ndarray
) -> dict[str, Any]:
    load_seconds, (measure, rows) = timing.timed(
        lambda: _ours(name, OURS[contender]) if contender in OURS else _corrdim(name)
    )
    tolerance = TOLERANCE[OURS.get(contender, {}).get("dtype", "float32")]
    try:
        record = timing.warm_up(
            lambda: (measure(opening), rows(opening))[1], lambda x: _check(x, expected, tolerance)
        )
    except timing.Disagreement as error:
        return {"disagrees": str(error)}
    return {"load_seconds": load_seconds, **record, **timing.best_time(lambda: measure(text), id)}


def race(tokens: int, book: str | None, model: str) -> Iterator[dict[str, Any]]:
    prepared = timing.in_fresh_process(_prepare, tokens, book, model)
    for contender in (*OURS, "corrdim"):
        record = {"input": f"text, {model}", "size": tokens, "contender": contender}
        if contender == "corrdim" and not importlib.util.find_spec("corrdim"):
            yield record | {"skipped": "corrdim is not installed"}
        else:
            yield record | timing.in_fresh_process(_time, contender, model, *prepared)


def _time_random_model(shape: str, tokens: int, dtype: str) -> dict[str, Any]:
    import corrdim_jax as cd

    config = dict(zip(("n_embd", "n_layer", "n_head"), SHAPES[shape], strict=True))
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "config.json").write_text(json.dumps({"model_type": "gpt2", **config}))
        model = cd.load_model(folder, dtype, random_weights=True)
    ids = np.random.default_rng(0).integers(model.vocabulary, size=tokens)

    def measure(ids: np.ndarray) -> Any:
        return cd.measure_text(ids, model, tokens=None, progress=False)

    record = timing.warm_up(lambda: measure(ids[:TRIAL_TOKENS]), id)
    return record | timing.best_time(lambda: measure(ids), id)


def race_random_model(shape: str, tokens: int, dtype: str) -> Iterator[dict[str, Any]]:
    """Our time alone, for a GPT-2 with random weights, which needs no download."""
    record = {"input": f"random gpt2 {shape}, {dtype}", "size": tokens, "contender": "ours"}
    yield record | timing.in_fresh_process(_time_random_model, shape, tokens, dtype)
