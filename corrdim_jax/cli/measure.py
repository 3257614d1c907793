"""`corrdim-jax measure`: texts, FASTA, audio, token ids and stored trajectories."""

import functools
import os
from collections.abc import Sequence
from typing import Any

from corrdim_jax import files
from corrdim_jax.cli.batch import Batch, Job
from corrdim_jax.cli.flags.measuring import LOADING_FLAGS, READING_FLAGS, SELECTION_FLAGS
from corrdim_jax.errors import InputError
from corrdim_jax.inputs.array_files import NPY, array_format, read_token_ids
from corrdim_jax.inputs.audio import is_audio, read_audio
from corrdim_jax.inputs.cleaning import checked_steps
from corrdim_jax.inputs.text_files import read_text
from corrdim_jax.measuring import count_rows
from corrdim_jax.models.checkpoints import Checkpoint
from corrdim_jax.models.language_model import LanguageModel
from corrdim_jax.models.reading import Reading
from corrdim_jax.pairs.curve import Curve
from corrdim_jax.settings import DEFAULT_MUSIC_MODEL, LOG_PROBABILITY
from corrdim_jax.texts import run_model
from corrdim_jax.trajectories import Trajectory, is_trajectory, load_trajectory

# Only the head of a long file is read. Text in UTF-32 takes about 17 bytes a token, and the
# constant leaves room for a header that is cleaned away.
HEAD_BYTES = 4 << 20
HEAD_BYTES_PER_TOKEN = 64
FIXED_BY_A_TRAJECTORY = ("model", "revision", "dtype", "random_weights", "clean", *READING_FLAGS)
UNLESS_RECORDED = {"shuffle": None, "random_weights": False, "seed": 0}


def _given(values: Any, names: Sequence[str]) -> dict[str, Any]:
    return {name: values[name].value for name in names if values[name].present}


def _count(rows: Trajectory, batch: Batch, values: Any) -> Curve:
    return count_rows(
        rows.select(**_given(values, SELECTION_FLAGS)), **batch.counting, **batch.options
    )


def _check_trajectory_target(target: str, batch: Batch, values: Any) -> None:
    if len(batch.files) > 1 or any(map(is_trajectory, batch.files)):
        raise InputError("--trajectory saves the rows that the model makes of a single file.")
    if os.path.lexists(os.path.expanduser(target)) or target == values.plot:
        raise InputError(f"--trajectory={target} would overwrite a file. Name a new one.")
    files.check_writable(target)


def _stored_job(file: str, batch: Batch, values: Any) -> Job:
    def count() -> Curve:
        rows = load_trajectory(file)
        made = {**UNLESS_RECORDED, **rows.settings, "clean": rows.source.get("clean", [])}
        asked = {**made, **given}
        if any(asked[name] != made[name] for name in ("model", "revision")):
            found = Checkpoint.find(asked["model"], given.get("revision"))
            if found.revision == made["revision"]:  # The same model, under another name.
                asked |= {"model": made["model"], "revision": made["revision"]}
        for name in given:
            if asked[name] != made[name]:
                raise InputError(
                    f"{file} is a trajectory that was made with {name}={made[name]}, which cannot "
                    f"change afterwards. Leave --{name} out, or measure the text again."
                )
        return _count(rows, batch, values)

    given = _given(values, FIXED_BY_A_TRAJECTORY)
    identity = {"sha256": files.sha256_of(file), **given, **_given(values, SELECTION_FLAGS)}
    return Job(identity, {"trajectory": file}, count)


def _model_job(file: str, batch: Batch, values: Any, reading: Reading, steps: list[str]) -> Job:
    stored_as = array_format(file)
    if stored_as == NPY:
        content: Any = read_token_ids(file)
        source = {"file": file, "sha256": files.sha256_of(file)}
    elif stored_as:
        raise InputError(f"{file} holds arrays ({stored_as}). Use `corrdim-jax points` for it.")
    elif is_audio(file):
        content = read_audio(file)
        source = content.source
    else:
        learnt = reading.model.provenance.tokens if reading.model.provenance else 0
        head = HEAD_BYTES + HEAD_BYTES_PER_TOKEN * reading.tokens_wanted + 5 * learnt
        content = read_text(file, batch.encoding, steps, head_bytes=head)
        source = content.source

    def count() -> Curve:
        rows = run_model(reading, content, values.progress, batch.counting, source)
        if values.trajectory:
            rows.save(values.trajectory)
        return _count(rows, batch, values)

    identity = {**reading.settings, **source, "file": None, "model": None}  # Names are not content.
    # A finished result does not hold the rows, so the model must run if they are asked for.
    return Job(
        identity | _given(values, SELECTION_FLAGS), source, count, skippable=not values.trajectory
    )


def _reading(name: str, values: Any) -> Reading:
    return Reading.checked(
        LanguageModel(name, **{flag: values[flag].value for flag in LOADING_FLAGS}),
        **{flag: values[flag].value for flag in READING_FLAGS},
        buckets=values.buckets,
        words=[] if values.top_word is None else [values.top_word],
        log_probs=values.metric == LOG_PROBABILITY,
    )


def run(values: Any, arguments: Sequence[str]) -> int:
    steps = checked_steps(values.clean)
    batch = Batch(values, arguments)
    if values.trajectory:
        _check_trajectory_target(values.trajectory, batch, values)
    has_own_default = not values["model"].present
    models = {
        file: DEFAULT_MUSIC_MODEL if has_own_default and is_audio(file) else values.model
        for file in batch.files
        if not is_trajectory(file)
    }
    reading_of = functools.cache(lambda name: _reading(name, values))
    if models:  # A wrong model or flag ends the command, unless only a stray recording needs it.
        reading_of(values.model if values.model in models.values() else DEFAULT_MUSIC_MODEL)

    def job_for(file: str) -> Job:
        if file not in models:
            return _stored_job(file, batch, values)
        return _model_job(file, batch, values, reading_of(models[file]), steps)

    return batch.run(job_for)
