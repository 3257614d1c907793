"""`corrdim-jax train`: a small GPT-2 on a file's own symbols, and then its held-out part."""

from collections.abc import Sequence
from typing import Any

from corrdim_jax import settings
from corrdim_jax.cli.reports import Report, tell
from corrdim_jax.errors import InputError
from corrdim_jax.inputs.array_files import array_format, read_token_ids
from corrdim_jax.inputs.text_files import read_text
from corrdim_jax.selection import checked_settings
from corrdim_jax.texts import measure_text
from corrdim_jax.training.run import train

OPTIONS = (*settings.TRAINING, "steps", "alphabet", "vocabulary", "seed", "progress")


def run(values: Any, arguments: Sequence[str]) -> int:
    if len(arguments) > 1 or not values.output:
        raise InputError("Give one file, and a folder for the model: train FILE --output=DIR.")
    checked_settings(values.eta, None, settings.FISHER_RAO, 0, None)
    file, report = arguments[0], Report(values, arguments)
    is_ids = array_format(file)
    sequence = read_token_ids(file) if is_ids else read_text(file, values.encoding, values.clean)
    history = train(sequence, values.output, **{name: values[name].value for name in OPTIONS})
    best = min(history, key=lambda snapshot: snapshot.held_out_loss)
    tell(
        f"{values.output} holds the model of step {best.step:,} of {history[-1].step:,}, whose "
        f"held-out loss is the lowest: {best.held_out_loss:.4f} bits a token"
    )
    try:
        report.add(
            file, measure_text(sequence, values.output, eta=values.eta, progress=values.progress)
        )
    except InputError as error:
        report.fail(
            f"the model is saved, but the held-out part of {file} cannot be measured. {error}"
        )
    return report.finish()
