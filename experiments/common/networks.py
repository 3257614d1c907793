"""The first paper's growing networks."""

import functools
from collections.abc import Callable
from typing import Any

import corrdim_jax as cd
from experiments.common.settings import SEED, Setting
from experiments.common.work import Job, Run, process_job

SETTINGS = dict(
    steps=Setting(int, "The nodes that a network grows to.", 500, 10_000, 10_000),
    fractions=Setting(float, "κ of each FAPA network.", [0.05], [0.005, 0.002], [0.005, 0.002]),
    seed=SEED,
)


def growers(run: Run) -> dict[str, Callable[..., Any]]:
    """For each network, the call that gives its rows. It takes `buckets`."""
    processes, start = cd.processes, (run.key, run.steps)
    fapa = {f"FAPA, κ = {x}": functools.partial(processes.fapa, *start, x) for x in run.fractions}
    return {"Barabási-Albert": functools.partial(processes.barabasi_albert, *start), **fapa}


def fits(run: Run, name: str, metric: str = "fisher-rao") -> dict[str, Job]:
    """The plateau, which the paper's networks need, and the usual fit of the same curve."""
    whole = process_job(run, name, growers(run)[name], (run.steps, run.steps), metric=metric)

    def plateau() -> Any:
        found = whole.compute()
        if not isinstance(found, cd.Measurement):
            return found
        return cd.fit(found.curve, shares=(0, 0.1), plateau=True)

    return {"straight part": Job(plateau, whole.costs), "whole": whole}
