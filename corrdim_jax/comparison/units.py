"""The units of a comparison: one value for each text, and which texts the groups share."""

import collections
import hashlib
import itertools
import json
import math
from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

import numpy as np

from corrdim_jax.errors import InputError
from corrdim_jax.results import Measurement

# What tells one sequence from another, since a file may hold several arrays or columns.
_IDENTITY = ("sha256", "key", "columns")


class Unit(NamedTuple):
    """A text, or the excerpt of `rows` positions after its first `skip`."""

    text: str
    skip: int
    rows: int
    name: str
    value: float
    has_dimension: bool
    settings: dict[str, Any]


Texts = dict[tuple[str, int], Unit]


def units_of(results: Any, label: str, quantity: str) -> list[Unit]:
    """A unit for each result of a group."""
    if not isinstance(results, Iterable) or isinstance(results, str | Mapping):
        raise InputError(
            f"{label} is a {type(results).__name__}, not a group. Give a list of results, one for "
            "each text. cd.load opens a stored one."
        )
    units = [_unit(result, f"result {i}", label, quantity) for i, result in enumerate(results)]
    if not units:
        raise InputError(f"{label} holds no results. Give one for each text.")
    return units


def _unit(result: Any, place: str, label: str, quantity: str) -> Unit:
    summary = result.summary() if isinstance(result, Measurement) else result
    try:
        source, settings, value = {**summary["source"]}, {**summary["settings"]}, summary[quantity]
        # A bare curve has no hash of its input, but only the same input gives the same figures.
        identity = [source.get(name) for name in _IDENTITY] if "sha256" in source else summary
        return Unit(
            text=hashlib.sha256(json.dumps(identity).encode()).hexdigest(),
            skip=0 if settings.get("cross") else int(settings.get("skip", 0)),
            rows=int(source.get("rows", summary["points"])),
            name=source.get("file", place),
            value=math.nan if value is None else float(value),
            has_dimension=summary["dimension"] is not None,
            settings=settings,
        )
    except (KeyError, IndexError, TypeError, ValueError) as error:
        raise InputError(
            f"In {label}, {place} is a {type(result).__name__} that is not a result with a "
            f"{quantity} field. Give what measure or measure_text returns."
        ) from error


def by_text(units: list[Unit], label: str, notes: list[str]) -> Texts:
    """The units of a group in an order of their own, with the repeats of a text averaged."""
    repeats = collections.defaultdict(list)
    for unit in sorted(units, key=lambda unit: unit[:3]):
        repeats[unit[:3]].append(unit)
    merged = [
        same[0]._replace(
            value=float(np.mean([unit.value for unit in same])),
            has_dimension=all(unit.has_dimension for unit in same),
        )
        for same in repeats.values()
    ]
    for one, other in itertools.pairwise(merged):
        if one[:2] == other[:2]:
            raise InputError(
                f"{label} holds {one.name} at two lengths, {one.rows:,} and {other.rows:,}. Keep "
                "one length in each group: a folder keeps its earlier results, so give each "
                "length an --output of its own."
            )
        if one.text == other.text and other.skip < one.skip + one.rows:
            raise InputError(
                f"In {label}, two excerpts of one text ({one.name}) overlap: {one.rows:,} tokens "
                f"from skip={one.skip}, and {other.rows:,} from skip={other.skip}. They are not "
                "separate evidence, so leave one out."
            )
    if len(merged) < len(units):
        notes.append(
            f"{len(units) - len(merged):,} of the {len(units):,} results in {label} repeat a text. "
            "Each text counts once, with the mean of its results."
        )
    if (wholes := len({unit.text for unit in merged})) < len(merged):
        notes.append(
            f"{label} holds {len(merged):,} excerpts of {wholes:,} text{'s' * (wholes > 1)}. They "
            "count as independent, so the conclusion does not extend to other texts."
        )
    return {unit[:2]: unit for unit in merged}


def matched(first: Texts, second: Texts, notes: list[str]) -> tuple[list[list[Unit]], bool]:
    """The units to compare, and whether they are pairs: so they are if most can be paired."""
    shared = first.keys() & second.keys()
    paired = 2 * len(shared) > min(len(first), len(second))
    if paired and (alone := len(first.keys() ^ second.keys())):
        notes.append(f"Left out, for having no partner in the other group: {alone:,} of the texts.")
    if shared and not paired:
        notes.append(f"Left out, for being in both groups: {len(shared):,} of the texts.")
    sides = [[side[key] for key in side if (key in shared) == paired] for side in (first, second)]
    return sides, paired
