"""What an experiment found, as strict JSON values and as lines of text."""

import math
from typing import Any, NamedTuple

import numpy as np

import corrdim_jax as cd
from corrdim_jax.grammar.statistics import SIDES, Statistics
from experiments.common.work import Missing, leaves

FORMAT, FORMAT_VERSION = "corrdim-jax experiment", 1


class Group(NamedTuple):
    """The results of several files, and a message for each file that failed or was too short."""

    results: list[cd.Measurement]
    problems: list[str]

    def values(self, name: str) -> np.ndarray:
        found = np.array([getattr(result, name) for result in self.results])
        return found[np.isfinite(found)]

    def spread(self, name: str) -> dict[str, Any]:
        """The mean and standard deviation, over the files that have a value."""
        values = self.values(name)
        mean = values.mean() if len(values) else math.nan
        deviation = values.std(ddof=1) if len(values) > 1 else math.nan
        return {"mean": mean, "deviation": deviation, "count": len(values)}


def plain(value: Any) -> Any:
    """JSON values, with null for NaN. A trajectory is only drawn, so its length stands for it."""
    if isinstance(value, cd.Measurement):
        return value.summary()
    if isinstance(value, Statistics):
        return {name: x for name, x in value.summary().items() if name != "per_grammar"}
    if isinstance(value, Group):
        spreads = {name: value.spread(name) for name in ("full_slope", "full_r2", "dimension")}
        return plain({**spreads, **value._asdict()})
    if isinstance(value, Missing):
        return {"missing": value.reason}
    if isinstance(value, cd.Trajectory):
        return {"rows": len(value)}
    if isinstance(value, dict):
        return {str(name): plain(x) for name, x in value.items()}
    if isinstance(value, list):
        return [plain(x) for x in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value


def headline(result: cd.Measurement) -> str:
    """The paper's fit with its R², and then the default one."""
    if result.settings["plateau"]:
        return "no plateau" if result.reason else f"plateau {result.slope:.2f} (R² {result.r2:.4f})"
    ours = f"no ν (slope {result.slope:.2f})" if result.reason else f"ν {result.dimension:.2f}"
    return f"full slope {result.full_slope:.2f} (R² {result.full_r2:.3f}), {ours}"


def shown(found: Any, path: tuple[str, ...] = ()) -> Any:
    """Prints a line for each result, and returns them."""
    for keys, value in leaves(found, path):
        print(f"{' / '.join(keys)}: {_line(value)}", flush=True)
    return found


def _line(value: Any) -> str:
    if isinstance(value, cd.Measurement):
        return f"{headline(value)}, {value.points:,} points"
    if isinstance(value, Group):
        straight = f"ν {_mean(value, 'dimension')} in the {len(value.values('dimension'))} straight"
        fit = f"full slope {_mean(value, 'full_slope')} (mean R² {_mean_r2(value):.3f})"
        return "\n  ".join([f"{fit} of {len(value.results)}, {straight}", *value.problems])
    if isinstance(value, Statistics):
        hidden, surface = (value.mean(f"{side}_entropy")[0] for side in SIDES)
        order = value.mean("q2") / value.point.hidden**3
        return f"H_d(1) {hidden:.3f}, H_s(1) {surface:.3f}, Q₂/N³ {order:.3g}"
    if isinstance(value, Missing):
        return value.reason
    if isinstance(value, cd.Trajectory):
        return f"{len(value):,} rows"
    return f"{value:.4g}" if isinstance(value, float) else str(value)


def _mean_r2(group: Group) -> float:
    return group.spread("full_r2")["mean"]


def _mean(group: Group, name: str) -> str:
    mean, deviation, count = group.spread(name).values()
    return "none" if not count else f"{mean:.2f}" + f" ± {deviation:.2f}" * (count > 1)
