"""`corrdim-jax demo`: a short text, against the same words in a random order."""

import importlib.resources
from collections.abc import Sequence
from typing import Any

from corrdim_jax.cli.reports import Report, tell
from corrdim_jax.models.loading import load_model
from corrdim_jax.texts import measure_text


def demo_text() -> str:
    """About 3,000 tokens of varied prose, which a language model wrote for this package."""
    return importlib.resources.files("corrdim_jax").joinpath("data/demo.txt").read_text("utf-8")


def run(values: Any, arguments: Sequence[str]) -> int:
    report = Report(values)
    tell(f"measuring a model-written text with {values.model}, then its words shuffled")
    model, text = load_model(values.model, values.dtype), demo_text()
    for label, shuffle in {"demo text": None, "shuffled words": "words"}.items():
        report.add(label, measure_text(text, model, shuffle=shuffle, progress=values.progress))
    return report.finish()
