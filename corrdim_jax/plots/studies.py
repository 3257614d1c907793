"""The summary figure of a study: by group and model or, for several revisions, by revision."""

import collections
from typing import Any

import numpy as np

from corrdim_jax import files
from corrdim_jax.plots import groups
from corrdim_jax.plots.figures import drawable, keep_as_text, saved_figure

Record = dict[str, Any]
HEIGHT = 8
MOST_IN_A_LEGEND = 10


def save_summary(path: files.PathLike, records: list[Record]) -> None:
    """`records` are the summaries of results, each with the names that the study gave it."""
    revisions = list(dict.fromkeys(record.get("revision") for record in records))
    columns = _columns(records) if len(revisions) == 1 else {}
    width = np.clip(1.1 * len(columns) or 0.4 * len(revisions), groups.SIZE[0], 100)
    with saved_figure(path, (width, HEIGHT), layout="constrained") as figure:
        above, below = figure.subplots(2)
        if not columns:
            return _draw_revisions(records, revisions, above, below)
        is_straight = any(record["dimension"] is not None for record in records)
        groups.plot_groups(columns, "dimension" if is_straight else "slope", above)
        groups.plot_groups(columns, "full_slope", below)


def _columns(records: list[Record]) -> dict[str, list[Record]]:
    varying = [key for key in ("group", "model") if len({record[key] for record in records}) > 1]
    columns = collections.defaultdict(list)
    for record in records:
        columns[", ".join(str(record[key]) for key in varying or ["group"])].append(record)
    return columns


def _draw_revisions(records: list[Record], revisions: list[Any], above: Any, below: Any) -> None:
    lines = collections.defaultdict(list)
    for record in records:
        lines[f"{record['file']}, {record['model']}"].append(record)
    handles = []
    for i, line in enumerate(lines.values()):
        places, color = [revisions.index(record.get("revision")) for record in line], f"C{i}"
        slopes, intervals, dimensions, losses = (
            np.array([record[key] for record in line], float)
            for key in ("slope", "interval", "dimension", "mean_loss")
        )
        above.vlines(places, *intervals.T, color, alpha=0.5)
        above.plot(places, slopes, "o-", color=color, markerfacecolor="white")
        above.plot(places, dimensions, "o", color=color)
        handles += below.plot(places, losses, "o-", color=color)
    above.set(ylabel="slope, with its 95% interval")
    above.set_title("Filled: a dimension. Hollow: the curve bends.", fontsize="small", loc="left")
    below.set(xlabel="revision", ylabel="mean loss, in bits a token")
    for ax in (above, below):
        ax.set_xticks(range(len(revisions)), [f"{revision}"[:12] for revision in revisions])
        keep_as_text(ax.get_xticklabels())
        ax.grid(alpha=0.25)
    if len(lines) <= MOST_IN_A_LEGEND:
        labels = [drawable(name) for name in lines]
        keep_as_text(below.legend(handles, labels, fontsize="small").get_texts())
