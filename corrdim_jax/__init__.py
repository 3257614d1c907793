"""The correlation dimension of sequences under the Fisher-Rao distance."""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from corrdim_jax.close_pairs import ClosePair as ClosePair
    from corrdim_jax.close_pairs import closest_pairs as closest_pairs
    from corrdim_jax.comparison import Comparison as Comparison
    from corrdim_jax.comparison import compare as compare
    from corrdim_jax.crossing import cross as cross
    from corrdim_jax.errors import InputError as InputError
    from corrdim_jax.geometry import euclidean as euclidean
    from corrdim_jax.geometry import fisher_rao as fisher_rao
    from corrdim_jax.geometry import selected as selected
    from corrdim_jax.geometry import to_buckets as to_buckets
    from corrdim_jax.inputs.audio import Audio as Audio
    from corrdim_jax.inputs.audio import read_audio as read_audio
    from corrdim_jax.inputs.delays import delay_embedding as delay_embedding
    from corrdim_jax.inputs.text_files import read_text as read_text
    from corrdim_jax.measuring import correlation_integral as correlation_integral
    from corrdim_jax.measuring import fit as fit
    from corrdim_jax.measuring import load as load
    from corrdim_jax.measuring import measure as measure
    from corrdim_jax.models.language_model import LanguageModel as LanguageModel
    from corrdim_jax.models.loading import bridge as bridge
    from corrdim_jax.models.loading import load_model as load_model
    from corrdim_jax.neighbours import Pointwise as Pointwise
    from corrdim_jax.neighbours import pointwise as pointwise
    from corrdim_jax.pairs.curve import Curve as Curve
    from corrdim_jax.pairs.pure import PairHistogram as PairHistogram
    from corrdim_jax.pairs.pure import pair_histogram as pair_histogram
    from corrdim_jax.results import Measurement as Measurement
    from corrdim_jax.studies.run import Study as Study
    from corrdim_jax.studies.run import study as study
    from corrdim_jax.texts import measure_audio as measure_audio
    from corrdim_jax.texts import measure_text as measure_text
    from corrdim_jax.texts import trajectory as trajectory
    from corrdim_jax.training.run import train as train
    from corrdim_jax.trajectories import Trajectory as Trajectory

# Names are imported on first use, so that the command checks its flags before JAX has loaded.
_NAMES = {
    "close_pairs": ["ClosePair", "closest_pairs"],
    "comparison": ["Comparison", "compare"],
    "crossing": ["cross"],
    "errors": ["InputError"],
    "geometry": ["euclidean", "fisher_rao", "selected", "to_buckets"],
    "inputs.audio": ["Audio", "read_audio"],
    "inputs.delays": ["delay_embedding"],
    "inputs.text_files": ["read_text"],
    "measuring": ["correlation_integral", "fit", "load", "measure"],
    "models.language_model": ["LanguageModel"],
    "models.loading": ["bridge", "load_model"],
    "neighbours": ["Pointwise", "pointwise"],
    "pairs.curve": ["Curve"],
    "pairs.pure": ["PairHistogram", "pair_histogram"],
    "results": ["Measurement"],
    "studies.run": ["Study", "study"],
    "texts": ["measure_audio", "measure_text", "trajectory"],
    "training.run": ["train"],
    "trajectories": ["Trajectory"],
}
_MODULES = {name: module for module, names in _NAMES.items() for name in names}
_PACKAGES = ("grammar", "plots", "processes")

__version__ = "0.2.0"
__all__ = sorted(_MODULES)


def __getattr__(name: str) -> Any:
    if name in _PACKAGES:
        return importlib.import_module(f"{__name__}.{name}")
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(importlib.import_module(f"{__name__}.{_MODULES[name]}"), name)


def __dir__() -> list[str]:
    return [*__all__, *_PACKAGES]
