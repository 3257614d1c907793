"""The flags of `train`."""

from absl import flags

from corrdim_jax.cli.flags import define_number
from corrdim_jax.cli.flags.measuring import eta_flag, report_flags, text_flags
from corrdim_jax.settings import TRAINING

_HELP = {
    "snapshots": "Models to save on the way, for --revision=STEP.",
    "held_out": "The share, at the end of the file, that is measured and never trained on.",
    "context": "The most tokens that the model reads.",
    "width": "The size of a hidden state.",
    "layers": "The number of layers.",
    "heads": "The number of attention heads.",
    "batch": "The windows in a step.",
    "learning_rate": "The peak rate of AdamW.",
}


def train_flags(values: flags.FlagValues) -> None:
    flags.DEFINE_string("output", None, "The model's folder. A run that is there goes on.", values)
    define_number(values, "steps", int, None, "By default 20 passes, but from 100 to 3,000 steps.")
    for name, default in TRAINING.items():
        define_number(values, name, type(default), default, _HELP[name])
    flags.DEFINE_string("alphabet", "", "Characters to know, beyond those of the file.", values)
    define_number(values, "vocabulary", int, None, "The number of token ids, if some are absent.")
    define_number(values, "seed", int, 0, "Fixes the first weights and the order of the windows.")
    text_flags(values)
    eta_flag(values)
    report_flags(values, plot=None)
