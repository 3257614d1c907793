"""An experiment as a command: its flags, its dry run, and the two files that it writes."""

import json
import sys
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple, NoReturn

from absl import flags

import corrdim_jax as cd
from corrdim_jax import files
from corrdim_jax.cli.flags import describe
from corrdim_jax.cli.main import MISTAKE
from corrdim_jax.cli.process import run_as_process
from corrdim_jax.plots.figures import saved_figure
from corrdim_jax.results import current_versions
from experiments.common import rates, reports
from experiments.common.settings import Setting, chosen, define_flags
from experiments.common.work import Run, leaves, mapped

SMOKE_TEST = "Quick scale is only a smoke test: its numbers say nothing about the papers."
Tree = dict[Any, Any]


class Experiment(NamedTuple):
    """A script's parts.

    Attributes:
        name: That of its module, and of its files.
        summary: What it reproduces.
        settings: Its flags.
        plan: Gives nested dicts of jobs, and does none of their work.
        draw: Takes the same dicts with results in place of the jobs, and an empty figure.
        derive: Gives further numbers from the results, which are saved and drawn with them.
    """

    name: str
    summary: str
    settings: Mapping[str, Setting]
    plan: Callable[[Run], Tree]
    draw: Callable[[Run, Tree, Any], None]
    derive: Callable[[Run, Tree], Tree] = lambda run, found: {}

    def launch(self) -> NoReturn:
        """Runs as a process, on its command line."""
        run_as_process(self.main)

    def main(self, argv: Sequence[str]) -> int:
        """Runs a command line, without the program's name, and returns the exit status."""
        values, command = define_flags(self.settings), f"python -m experiments.{self.name}"
        if {"-h", "--help"} & set(argv):
            print(f"usage: {command} [--flag=VALUE...]\n\n{self.summary}\n\n{describe(values)}")
            return 0
        try:
            if stray := values([command, *argv])[1:]:
                raise flags.Error(f"{stray[0]} is not a flag")
            output = Path(values.output or f"results/{values.scale}").expanduser()
            run = Run(values.scale, output, values.dry_run, chosen(self.settings, values))
            (self._list if run.dry else self._perform)(run, self.plan(run))
        except flags.Error as error:
            message = f"{str(error).rstrip('.')}. See `{command} --help`."
        except cd.InputError as error:
            message = str(error)
        else:
            return 0
        print(f"{self.name}: {message}", file=sys.stderr)
        return MISTAKE

    def _list(self, run: Run, jobs: Tree) -> None:
        steps = {step: time for _, job in leaves(jobs) for step, time in job.costs.items()}
        print("Needs:", *(run.needs or ["nothing but this package"]), sep="\n  ")
        print("Steps:", *(f"{x}: {rates.duration(time)}" for x, time in steps.items()), sep="\n  ")
        print(f"Estimate: {rates.duration(sum(steps.values()))}. {rates.BASIS}")

    def _perform(self, run: Run, jobs: Tree) -> None:
        numbers, picture = (run.output / f"{self.name}.{suffix}" for suffix in ("json", "png"))
        files.check_writable(numbers)
        done = {}
        for path, job in leaves(jobs):
            done[id(job)] = reports.shown(job.compute(), path)
        found = mapped(lambda job: done[id(job)], jobs)
        found |= reports.shown(self.derive(run, found))
        notes = [SMOKE_TEST] * (run.scale == "quick")
        stored = dict(format=reports.FORMAT, format_version=reports.FORMAT_VERSION)
        stored |= dict(experiment=self.name, scale=run.scale, notes=notes, settings=run.settings)
        stored |= dict(versions=current_versions(), results=reports.plain(found))
        with files.writing(numbers) as file:
            file.write(json.dumps(stored, allow_nan=False, indent=1).encode())
        with saved_figure(picture, (1, 1), layout="constrained") as figure:
            self.draw(run, found, figure)
            if notes:
                figure.suptitle(SMOKE_TEST, color="tab:red")
        print(*notes, f"Saved {numbers} and {picture}.", sep="\n")
