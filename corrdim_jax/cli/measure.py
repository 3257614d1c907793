"""`corrdim-jax measure`: texts, FASTA, token ids and stored trajectories."""

import dataclasses
import os
from collections.abc import Sequence
from typing import Any

from corrdim_jax import files
from corrdim_jax.cli.batch import Batch, Job
from corrdim_jax.cli.flags.measuring import MODEL_FLAGS
from corrdim_jax.errors import InputError
from corrdim_jax.inputs.array_files import NPY, array_format, read_token_ids
from corrdim_jax.inputs.cleaning import checked_steps
from corrdim_jax.inputs.text_files import read_text
from corrdim_jax.measuring import count_rows
from corrdim_jax.models.checkpoints import Checkpoint
from corrdim_jax.models.reading import Reading, open_model
from corrdim_jax.pairs.curve import Curve
from corrdim_jax.texts import run_model
from corrdim_jax.trajectories import is_trajectory, load_trajectory

# Only the head of a long file is read. Text in UTF-32 takes about 17 bytes a token, and the
# constant leaves room for a header that is cleaned away.
HEAD_BYTES = 4 << 20
HEAD_BYTES_PER_TOKEN = 64


def _is_model(name: str, revision: str) -> bool:
    return Checkpoint.find(name).revision == revision


def _check_trajectory_target(target: str, batch: Batch, values: Any) -> None:
    if len(batch.files) > 1 or any(map(is_trajectory, batch.files)):
        raise InputError("--trajectory saves the rows that the model makes of a single file.")
    if os.path.lexists(os.path.expanduser(target)) or target == values.plot:
        raise InputError(f"--trajectory={target} would overwrite a file. Name a new one.")
    files.check_writable(target)


def _stored_job(file: str, batch: Batch, values: Any) -> Job:
    def count() -> Curve:
        rows = load_trajectory(file)
        made = {**rows.settings, "clean": rows.source.get("clean", [])}
        for name, value in given.items():
            if value != made[name] and not (name == "model" and _is_model(value, made["revision"])):
                raise InputError(
                    f"{file} is a trajectory that was made with {name}={made[name]}, which cannot "
                    f"change afterwards. Leave --{name} out, or measure the text again."
                )
        return count_rows(rows, **batch.counting, **batch.options)

    given = {name: values[name].value for name in (*MODEL_FLAGS, "clean") if values[name].present}
    return Job({"sha256": files.sha256_of(file), **given}, {"trajectory": file}, count)


def _model_job(file: str, batch: Batch, values: Any, reading: Reading, steps: list[str]) -> Job:
    stored_as = array_format(file)
    if stored_as == NPY:
        content: Any = read_token_ids(file)
        source = {"file": file, "sha256": files.sha256_of(file)}
    elif stored_as:
        raise InputError(f"{file} holds arrays ({stored_as}). Use `corrdim-jax points` for it.")
    else:
        head = HEAD_BYTES + HEAD_BYTES_PER_TOKEN * reading.tokens_wanted
        content = read_text(file, batch.encoding, steps, head_bytes=head)
        source = content.source

    def count() -> Curve:
        rows = run_model(reading, content, values.progress, to_measure_with=batch.counting)
        if values.trajectory:
            dataclasses.replace(rows, source=source).save(values.trajectory)
        return count_rows(rows, **batch.counting, **batch.options)

    identity = {**reading.settings, **source, "file": None, "model": None}  # Names are not content.
    # A finished result does not hold the rows, so the model must run if they are asked for.
    return Job(identity, source, count, skippable=not values.trajectory)


def run(values: Any, arguments: Sequence[str]) -> int:
    steps = checked_steps(values.clean)
    batch = Batch(values, arguments)
    if values.trajectory:
        _check_trajectory_target(values.trajectory, batch, values)
    stored = {file for file in batch.files if is_trajectory(file)}
    if stored.issuperset(batch.files):  # No model is needed.
        return batch.run(lambda file: _stored_job(file, batch, values))
    windows = {name: values[name].value for name in MODEL_FLAGS}
    model = open_model(windows.pop("model"), windows.pop("dtype"))
    reading = Reading.checked(model, buckets=values.buckets, **windows)

    def job_for(file: str) -> Job:
        if file in stored:
            return _stored_job(file, batch, values)
        return _model_job(file, batch, values, reading, steps)

    return batch.run(job_for)
