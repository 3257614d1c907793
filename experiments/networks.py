"""2405.06321, Fig. 13: the growth of a Barabási-Albert network, and of its fractional variant."""

from typing import Any

import numpy as np

from experiments.common import drawing, networks
from experiments.common.command import Experiment, Tree
from experiments.common.work import Run


def plan(run: Run) -> Tree:
    return {name: networks.fits(run, name) for name in networks.growers(run)}


def draw(run: Run, found: Tree, figure: Any) -> None:
    columns = drawing.panels(figure, 2, len(found)).T
    for (above, below), (name, grow) in zip(columns, networks.growers(run).items(), strict=True):
        # Three buckets sum to 1, so two of them tell all. The first steps would dwarf the rest.
        path = np.asarray(grow(buckets=3))[run.steps // 10 :]
        above.plot(path[:, 0], path[:, 1], linewidth=0.4)
        above.set(xlabel="probability of nodes 0 mod 3", ylabel="of nodes 1 mod 3")
        drawing.title(above, f"Fig. 13, {name}, from step {run.steps // 10:,}")
        drawing.curves(below, found[name], name)


EXPERIMENT = Experiment("networks", __doc__, networks.SETTINGS, plan, draw)

if __name__ == "__main__":
    EXPERIMENT.launch()
