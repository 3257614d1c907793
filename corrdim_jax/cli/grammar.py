"""`corrdim-jax grammar`: measures a grid of random languages, or saves a corpus of one."""

import dataclasses
import itertools
import json
from collections.abc import Sequence
from typing import Any

import jax

from corrdim_jax import __version__, grammar
from corrdim_jax.cli.flags.grammar import COUNT_FLAGS, GRID_FLAGS
from corrdim_jax.cli.reports import tell
from corrdim_jax.errors import InputError, checked_seed
from corrdim_jax.grammar.corpora import check_corpus_target

CORPUS_FORMAT, CORPUS_FORMAT_VERSION = "corrdim-jax grammar corpus", 1


def _listed(name: str, text: str, kind: Any) -> list[Any]:
    try:
        return list(dict.fromkeys(kind(part.strip()) for part in text.split(",")))
    except ValueError:
        wanted = "whole numbers" if kind is int else "numbers"
        raise InputError(f"{name}={text} cannot be read. Give {wanted}, between commas.") from None


def _grid(values: Any) -> list[grammar.Point]:
    """Every point is checked here, before any is measured."""
    axes = [_listed(name, values[name].value, kind) for name, (kind, *_) in GRID_FLAGS.items()]
    shared = {name: values[name].value for name in (*COUNT_FLAGS, "xi")}
    return [
        grammar.Point(**dict(zip(GRID_FLAGS, place, strict=True)), **shared)
        for place in itertools.product(*axes)
    ]


def _show(values: Any, summary: dict[str, Any], text: str) -> None:
    summary["settings"]["seed"] = values.seed
    line = json.dumps({**summary, "version": __version__}, allow_nan=False)
    print(line if values.json else text, flush=True)


def _save_corpus(values: Any, key: jax.Array, points: list[grammar.Point]) -> None:
    if len(points) > 1 or values.plot:
        raise InputError(
            "--corpus saves the sentences of one grammar, and measures nothing. Give one model, "
            "size and temperature, and no --plot."
        )
    for path in values.corpus:
        check_corpus_target(path)
    point = dataclasses.replace(points[0], grammars=1)
    sentences = grammar.sample(
        *grammar.member(key, point),
        point.sentences,
        point.model,
        xi=point.xi,
        proposals=point.proposals,
        progress=values.progress,
    )
    for path in values.corpus:
        grammar.save_corpus(path, sentences)
    summary = {
        "format": CORPUS_FORMAT,
        "format_version": CORPUS_FORMAT_VERSION,
        "settings": dataclasses.asdict(point),
        "files": values.corpus,
        "tokens": len(sentences.tokens),
        "redrawn": sentences.redrawn,
    }
    text = f"{len(sentences):,} sentences, {len(sentences.tokens):,} words"
    _show(values, summary, f"{', '.join(values.corpus)}: {text}")


def _measure(values: Any, key: jax.Array, points: list[grammar.Point]) -> None:
    if values.plot:
        from corrdim_jax.plots import figures, grammars

        figures.check_target(values.plot)
    results = []
    for point in points:
        result = grammar.measure_point(key, point, batch=values.batch, progress=values.progress)
        _show(values, result.summary(), str(result))
        results += [result] if values.plot else []
    if values.plot:
        with figures.saved_figure(values.plot, grammars.SIZE, layout="constrained") as figure:
            grammars.plot_transition(results, figure.subplots(1, 3))
        tell(f"saved the plot as {values.plot}")


def run(values: Any, arguments: Sequence[str]) -> int:
    key = jax.random.key(checked_seed(values.seed))
    (_save_corpus if values.corpus else _measure)(values, key, _grid(values))
    return 0
