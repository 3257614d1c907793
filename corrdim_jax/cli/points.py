"""`corrdim-jax points`: rows that were made elsewhere."""

import dataclasses
import itertools
import os
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from corrdim_jax import files
from corrdim_jax.cli.reports import Report
from corrdim_jax.errors import InputError
from corrdim_jax.inputs.array_files import array_blocks, array_format
from corrdim_jax.inputs.delays import checked_delays, delay_embedding
from corrdim_jax.inputs.points import mostly_distributions
from corrdim_jax.inputs.tables import table_blocks
from corrdim_jax.measuring import count_rows
from corrdim_jax.pairs.curve import Curve
from corrdim_jax.settings import EUCLIDEAN
from corrdim_jax.studies import corpus
from corrdim_jax.studies.jobs import Job, Measurer
from corrdim_jax.trajectories import is_trajectory

PLAIN_POINTS = "The rows are not distributions, so eta and buckets do not apply to them."


def _delays(values: Any) -> dict[str, int]:
    """The settings of the delay embedding, if there is one. It decides the defaults of the rest."""
    if values.embedding is None:
        if values["delay"].present:
            raise InputError("--delay belongs to a delay embedding. Give --embedding too.")
        return {}
    for name, value in dict(metric=EUCLIDEAN, eta=None, buckets=None, logits=False).items():
        if values[name].present and values[name].value != value:
            raise InputError(f"--embedding makes plain Euclidean points. Leave --{name} out.")
        values[name].value = value
    return checked_delays(values.embedding, values.delay)


def _embedded(blocks: Iterator[np.ndarray], delays: dict[str, int]) -> np.ndarray:
    series = [np.zeros(0, np.float32)]
    for block in blocks:
        if block.shape[1] != 1:
            raise InputError(
                f"--embedding needs one column, and there are {block.shape[1]:,}. Choose one of a "
                "CSV with --columns, or save it by itself."
            )
        series.append(block[:, 0])
    return delay_embedding(np.concatenate(series), **delays)


def _job(file: str, measurer: Measurer, values: Any, delays: dict[str, int]) -> Job:
    stored_as = array_format(file)
    if stored_as and is_trajectory(file):
        raise InputError(f"{file} is a stored trajectory. Use `corrdim-jax measure` for it.")
    if stored_as and values.columns:
        raise InputError(f"--columns applies to CSV, and {file} is {stored_as}. Leave it out.")
    choices = {"key": values.key, "columns": values.columns, "encoding": measurer.encoding}
    source = {"file": file, **{name: value for name, value in choices.items() if value}}
    # Coordinates have no largest probability, so the defaults that need one give way to them.
    defaults = [name for name in ("eta", "buckets") if not values[name].present]
    may_be_plain = values.metric == EUCLIDEAN and not values.logits and not delays and defaults

    def count() -> Curve:
        if stored_as:
            blocks = array_blocks(file, values.key)
        else:
            blocks = table_blocks(file, measurer.encoding, values.columns)
        if delays:
            curve = count_rows(_embedded(blocks, delays), **measurer.counting, **measurer.options)
            return dataclasses.replace(curve, settings={**curve.settings, **delays})
        first = next(blocks, np.zeros((0, 1)))
        plain = may_be_plain and not mostly_distributions(first)
        counting = {**measurer.counting, **dict.fromkeys(defaults if plain else [])}
        rows = itertools.chain([first], blocks)
        curve = count_rows(rows, **counting, logits=values.logits, **measurer.options)
        return dataclasses.replace(curve, notes=[PLAIN_POINTS] * bool(plain))

    if not os.path.isfile(file):  # A pipe can be read only once.
        return Job(None, source, count)
    source["sha256"] = files.sha256_of(file)
    identity = {**source, "file": None, "logits": values.logits, "defaults": may_be_plain or None}
    return Job(identity | delays, source, count)


def run(values: Any, arguments: Sequence[str]) -> int:
    delays = _delays(values)
    report, measurer = Report(values, arguments), Measurer(values.flag_values_dict(), values.output)
    for item in corpus.find(arguments, [values.output, values.plot]):
        report.add_entry(measurer.finish(item, lambda file: _job(file, measurer, values, delays)))
    return report.finish()
