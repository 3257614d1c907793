"""The job for a text, a genome, a recording, token ids or a stored trajectory."""

import dataclasses
from collections.abc import Iterable
from typing import Any

from corrdim_jax import files, limits, settings
from corrdim_jax.errors import InputError, whole_number
from corrdim_jax.estimate.levels import points_needed
from corrdim_jax.inputs.array_files import NPY, array_format, read_token_ids
from corrdim_jax.inputs.audio import is_audio, read_audio
from corrdim_jax.inputs.text_files import read_text
from corrdim_jax.measuring import count_rows
from corrdim_jax.models.checkpoints import Checkpoint
from corrdim_jax.models.loading import open_model
from corrdim_jax.models.reading import Reading
from corrdim_jax.pairs.curve import Curve
from corrdim_jax.studies.jobs import Job, Measurer
from corrdim_jax.texts import run_model
from corrdim_jax.trajectories import Trajectory, checked_bound, load_trajectory

LOADING = ("random_weights", "seed", "bridge", "shards", "trust_remote_code")
READING = ("context", "stride", "skip", "tokens", "bos", "shuffle", "seed")
BOUNDS = ("entropy_above", "entropy_below", "probability_above")
SELECTION = (*BOUNDS, "top_word")
FIXED_BY_A_TRAJECTORY = ("model", "revision", "dtype", "random_weights", "clean", *READING)
# Only the head of a long file is read. Text in UTF-32 takes about 17 bytes a token, and the
# constant leaves room for a header that is cleaned away.
HEAD_BYTES = 4 << 20
HEAD_BYTES_PER_TOKEN = 64


@dataclasses.dataclass(frozen=True)
class Sequences:
    """`given` holds the options that the user set, which a stored trajectory must agree with."""

    measurer: Measurer
    given: dict[str, Any]

    def __post_init__(self) -> None:
        for name in BOUNDS:
            if self._option(name) is not None:
                checked_bound(name, self._option(name))
        eta, above = self._option("eta"), self._option("probability_above")
        if None not in (eta, above) and above >= eta:
            raise InputError(f"No row is above {above} and below eta={eta}. Turn eta off.")

    def _option(self, name: str) -> Any:
        return self.given.get(name, settings.STUDY[name])

    def _given(self, names: Iterable[str]) -> dict[str, Any]:
        return {name: self.given[name] for name in names if name in self.given}

    def reading(self, model: Any, revision: Any) -> Reading:
        top_word = self._option("top_word")
        if self._option("tokens") is not None:
            whole_number("tokens", self._option("tokens"), points_needed(), limits.MOST_POINTS)
        return Reading.checked(
            open_model(model, revision=revision, **self._given(("dtype", *LOADING))),
            **{name: self._option(name) for name in (*READING, "buckets")},
            words=[] if top_word is None else [top_word],
            log_probs=self._option("metric") == settings.LOG_PROBABILITY,
        )

    def model_job(self, file: str, reading: Reading) -> Job:
        content, source = self._read(file, reading)
        target = self._option("trajectory")

        def count() -> Curve:
            rows = run_model(
                reading, content, self._option("progress"), self.measurer.counting, source
            )
            if target:
                rows.save(target)
            return self._count(rows)

        names = {"file": None, "model": None}  # Names are not content.
        identity = {**reading.settings, **source, **names, **self._given(SELECTION)}
        # A finished result does not hold the rows, so the model must run if they are asked for. Nor
        # can anything short of running it tell that a function is the same as before.
        return Job(
            identity if reading.model.has_files else None, source, count, skippable=not target
        )

    def stored_job(self, file: str) -> Job:
        fixed = self._given(FIXED_BY_A_TRAJECTORY)

        def count() -> Curve:
            rows = load_trajectory(file)
            _check_unchanged(file, rows, fixed)
            return self._count(rows)

        identity = {"sha256": files.sha256_of(file), **fixed, **self._given(SELECTION)}
        return Job(identity, {"trajectory": file}, count)

    def _count(self, rows: Trajectory) -> Curve:
        chosen = rows.select(**self._given(SELECTION))
        return count_rows(chosen, **self.measurer.counting, **self.measurer.options)

    def _read(self, file: str, reading: Reading) -> tuple[Any, dict[str, Any]]:
        stored_as = array_format(file)
        if stored_as == NPY:
            return read_token_ids(file), {"file": file, "sha256": files.sha256_of(file)}
        if stored_as:
            raise InputError(f"{file} holds arrays ({stored_as}). Use `corrdim-jax points` for it.")
        if is_audio(file):
            content: Any = read_audio(file)
        else:
            learnt = reading.model.provenance.tokens if reading.model.provenance else 0
            head = HEAD_BYTES + HEAD_BYTES_PER_TOKEN * reading.tokens_wanted + 5 * learnt
            content = read_text(
                file, self.measurer.encoding, self._option("clean"), head_bytes=head
            )
        return content, content.source


def _check_unchanged(file: str, rows: Trajectory, fixed: dict[str, Any]) -> None:
    made = {**settings.STUDY, **rows.settings, "clean": rows.source.get("clean", [])}
    asked = {**made, **fixed}
    origin = {name: made[name] for name in ("model", "revision")}
    if any(asked[name] != origin[name] for name in origin):
        found = Checkpoint.find(asked["model"], fixed.get("revision"))
        if found.revision == made["revision"]:  # The same model, under another name.
            asked |= origin
    for name in fixed:
        if asked[name] != made[name]:
            raise InputError(
                f"{file} is a trajectory that was made with {name}={made[name]}, which cannot "
                f"change afterwards. Leave {name} out, or measure the text again."
            )
