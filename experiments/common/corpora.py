"""Many files as one model reads them, through the library's study runner."""

from collections.abc import Mapping, Sequence
from typing import Any

import corrdim_jax as cd
from corrdim_jax.settings import DEFAULT_BUCKETS
from experiments.common import rates, sources
from experiments.common.reports import Group
from experiments.common.work import Job, Missing, Run

# The paper ran these in 16 bits.
DTYPES = {"01-ai/Yi-6B": "float16", "01-ai/Yi-34B": "float16"}
SHORT = 0.95  # Not 1, since shuffled words make a few tokens fewer.


def study(run: Run, files: Sequence[str], model: str, **changes: Any) -> Job:
    """Measures files with the run's settings. All experiments keep their results in one folder."""
    options = {name: run.settings.get(name) for name in ("skip", "tokens", "context", "stride")}
    options |= changes
    described = ", ".join(f"{name}={value}" for name, value in options.items())
    loading = {name: options.pop(name) for name in ["random_weights"] if name in options}
    loading |= {"seed": options["seed"]} if loading else {}
    run.need(f"the model {model}")

    def measure() -> Group:
        opened = sources.opened(model, DTYPES.get(model, run.dtype), **loading)
        done = cd.study(files, run.folder / "studies", models=[opened], **options)
        problems = [entry.error for entry in done.failures]
        if not done.entries:
            raise cd.InputError(problems[0])
        results = done.results()
        for entry, result in zip(done.entries, results, strict=True):
            if (rows := result.source["rows"]) < SHORT * options["tokens"]:
                problems.append(f"{entry.file} gave only {rows:,} rows, which lowers its slope.")
        return Group(results, problems)

    def costs() -> dict[str, float]:
        seconds = rates.reading(model, options["tokens"], options["context"], options["stride"])
        seconds += rates.counting(options["tokens"], DEFAULT_BUCKETS)
        step = f"study {len(files):,} files ({files[0]}, …) with {model}, {described}"
        return {step: len(files) * seconds}

    return Job(measure, costs() if run.dry else {})


def optional(run: Run, flag: str, wanted: str, counts: Mapping[str, int]) -> dict[str, list[str]]:
    """The groups under a flag. Without it, a dry run at paper scale counts on the paper's own."""
    groups = sources.grouped(run, getattr(run, flag))
    if groups or not (run.dry and run.scale == "paper"):
        return groups
    run.need(f"--{flag}: {wanted}, as subfolders {dict(counts)}")
    return {name: [f"{name} {i + 1}" for i in range(count)] for name, count in counts.items()}


def not_run(reason: str) -> Job:
    return Job(lambda: Missing(f"not run: {reason}"), {})
