"""An experiment's settings. Each has a value at every scale, and a flag that overrules it."""

import math
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from absl import flags

from corrdim_jax.errors import InputError

SCALES = ("quick", "laptop", "paper")
MAY_BE_ZERO = ("seed", "skip")


class Setting(NamedTuple):
    """Its flag takes values of `kind`: several, between commas, if `paper` is a list."""

    kind: type
    help: str
    quick: Any
    laptop: Any
    paper: Any


def fixed(kind: type, help: str, value: Any) -> Setting:
    """A setting that is the same at every scale."""
    return Setting(kind, help, value, value, value)


SEED = fixed(int, "Fixes every random draw.", 0)


def define_flags(settings: Mapping[str, Setting]) -> flags.FlagValues:
    values = flags.FlagValues()
    about = "quick is a smoke test, laptop takes minutes, and paper has the paper's settings."
    flags.DEFINE_enum("scale", SCALES[0], SCALES, about, values)
    about = "The folder for the numbers, the figure and finished work. By default, results/SCALE."
    flags.DEFINE_string("output", None, about, values)
    about = "List what is needed and estimate the time, without running."
    flags.DEFINE_bool("dry_run", False, about, values)
    for name, setting in settings.items():
        shown = {scale: as_flag(getattr(setting, scale)) or "none" for scale in SCALES}
        defaults = "; ".join(f"{scale}: {value}" for scale, value in shown.items())
        if len(set(shown.values())) == 1:
            defaults = shown[SCALES[0]]
        flags.DEFINE_string(name, None, f"{setting.help} [{defaults}]", values)
    return values


def as_flag(value: Any) -> str:
    if isinstance(value, list):
        return ",".join(map(as_flag, value))
    return f"{value:g}" if isinstance(value, float) else str(value)


def chosen(settings: Mapping[str, Setting], values: flags.FlagValues) -> dict[str, Any]:
    """Each setting's value: its flag's if that was given, or else the scale's."""
    found = {}
    for name, setting in settings.items():
        given = values[name].value
        if given is None:
            found[name] = getattr(setting, values.scale)
        elif isinstance(setting.paper, list):
            found[name] = list(dict.fromkeys(_parsed(name, setting, x) for x in given.split(",")))
        else:
            found[name] = _parsed(name, setting, given)
    return found


def _parsed(name: str, setting: Setting, text: str) -> Any:
    if setting.kind is str:
        if not text:
            raise InputError(f"--{name} has an empty value. Give one, or leave the flag out.")
        return text
    try:
        number = setting.kind(text)
    except ValueError:
        number = math.nan
    if not (0 < number < math.inf or (number == 0 and name in MAY_BE_ZERO)):
        kind = "a whole number" if setting.kind is int else "a number"
        bound = "from 0 up" if name in MAY_BE_ZERO else "above 0"
        raise InputError(f"--{name} cannot be {text!r}. Give {kind} {bound}.")
    return number


def only(name: str, values: Sequence[Any]) -> Any:
    if len(values) != 1:
        raise InputError(f"--{name} names {len(values)}, and this experiment takes one. Give one.")
    return values[0]
