"""`corrdim-jax measure`: a study of texts, FASTA, audio, token ids and stored trajectories."""

from collections.abc import Sequence
from typing import Any

from corrdim_jax import settings
from corrdim_jax.cli.reports import Report
from corrdim_jax.studies.run import study


def run(values: Any, arguments: Sequence[str]) -> int:
    report = Report(values, [*arguments, values.trajectory])
    # Only what was typed, since a stored trajectory must agree with all that it is told.
    typed = [
        name for name in (*settings.STUDY, "models", "revisions", "shard") if values[name].present
    ]
    options = {name: values[name].value for name in typed}
    study(arguments, values.output, on_entry=report.add_entry, passed_over=[values.plot], **options)
    return report.finish()
