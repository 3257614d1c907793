"""One text as one model reads it: its trajectory, kept in parts, and measurements of it."""

import dataclasses
import functools
from typing import Any

import numpy as np
from tqdm.auto import tqdm

import corrdim_jax as cd
from corrdim_jax import files, streams
from corrdim_jax.settings import DEFAULT_BUCKETS
from experiments.common import rates, sources
from experiments.common.settings import fixed, only
from experiments.common.work import Job, Missing, Run, kept, measure_if_enough

SETTINGS = dict(
    **sources.READING,
    words=fixed(str, "Two tokens whose probabilities are kept, with | between them.", ",|;"),
)
# A stopped run loses one part at most, and experiments of different lengths share the first ones.
PART_ROWS = 3072


@dataclasses.dataclass(frozen=True)
class Book:
    run: Run
    file: str
    tokens: int
    context: int
    stride: int
    bos: bool = False
    buckets: int | None = DEFAULT_BUCKETS

    @classmethod
    def of(cls, run: Run, file: str | None = None) -> "Book":
        """A text with the run's settings: by default its only one."""
        wanted = "a long book (the paper has Don Quixote, Project Gutenberg 996)"
        file = file or only("texts", sources.texts(run, sources.ENGLISH[:1], wanted, 1))
        run.need(f"the model {only('models', run.models)}")
        if len(run.words.split("|")) != 2:
            raise cd.InputError(f"--words={run.words} is not two tokens. Give them as ',|;'.")
        return cls(run, file, run.tokens, run.context, run.stride)

    @property
    def words(self) -> list[str]:
        return self.run.words.split("|")

    @property
    def model(self) -> cd.LanguageModel:
        return sources.opened(self.run.models[0], self.run.dtype)

    @property
    def options(self) -> dict[str, Any]:
        names = ("tokens", "context", "stride", "bos", "buckets", "words")
        return {"skip": self.run.skip, **{name: getattr(self, name) for name in names}}

    @functools.cached_property
    def identity(self) -> dict[str, Any]:
        return {"sha256": files.sha256_of(self.file), **self.model.settings, **self.options}

    def __str__(self) -> str:
        window = f"context {self.context}, stride {self.stride}{', bos' * self.bos}"
        return f"{self.file}, {window}"

    def rows(self) -> Job:
        seconds = rates.reading(self.run.models[0], self.tokens, self.context, self.stride)
        return Job(lambda: _trajectory(self), {f"read {self.tokens:,} tokens of {self}": seconds})

    def measure(
        self, first: int | None = None, select: dict[str, Any] | None = None, **counting: Any
    ) -> Job:
        """`cd.measure` of the `first` positions, or of the rows that `select` describes."""
        first = min(first or self.tokens, self.tokens)
        counting = {"eta": 0.5, "buckets": DEFAULT_BUCKETS, "metric": "fisher-rao", **counting}
        chosen = {"first": first, "select": select, **counting}

        def measure() -> cd.Measurement | Missing:
            rows = _trajectory(self)
            if select:
                return measure_if_enough(rows.select(**select), **counting)
            return cd.measure(_head(rows, first - (self.run.skip == 0)), **counting)

        # A selection is a few rows in a hundred. Whole rows are taken to be as wide as GPT-2's.
        seconds = rates.counting(first // 30 if select else first, counting["buckets"] or 50_257)
        described = ", ".join(f"{name}={x}" for name, x in {**(select or {}), **counting}.items())
        return Job(
            lambda: kept(self.run.path(self.file, {**self.identity, **chosen}), measure),
            {**self.rows().costs, f"count {first:,} rows of {self}, {described}": seconds},
        )


def _arrays(rows: cd.Trajectory) -> dict[str, np.ndarray]:
    return {name: x for name, x in vars(rows).items() if isinstance(x, np.ndarray)}


def _head(rows: cd.Trajectory, count: int) -> cd.Trajectory:
    return dataclasses.replace(rows, **{name: x[:count] for name, x in _arrays(rows).items()})


@functools.lru_cache(maxsize=1)
def _trajectory(book: Book) -> cd.Trajectory:
    start, stop = book.run.skip, book.run.skip + book.tokens
    text = cd.read_text(book.file)

    @functools.cache
    def ids() -> np.ndarray:
        found = book.model.encode(text, stop)
        if len(found) < stop:
            raise cd.InputError(
                f"{book.file} has {len(found):,} tokens, and --skip={start} with {book.tokens:,} "
                f"to measure needs {stop:,}. Lower --skip and --tokens, or give a longer text."
            )
        return found

    def part(skip: int, tokens: int) -> cd.Trajectory:
        span = {"skip": skip, "tokens": tokens}

        def read() -> cd.Trajectory:
            return cd.trajectory(book.model, ids(), **{**book.options, **span}, progress=False)

        if book.buckets is None:  # Whole rows would fill the disk.
            return read()
        return kept(book.run.path(book.file, {**book.identity, **span}, ".npz"), read)

    # Whole windows in each part, so that the rows are those of one pass.
    size = book.tokens if book.buckets is None else book.stride * max(1, PART_ROWS // book.stride)
    skips = tqdm(range(start, stop, size), desc="Reading parts", **streams.bar_options(True))
    parts = [part(skip, min(size, stop - skip)) for skip in skips]
    arrays = _arrays(parts[0])
    if len(parts) > 1:
        arrays = {name: np.concatenate([getattr(x, name) for x in parts]) for name in arrays}
    settings = {**parts[0].settings, "tokens": book.tokens}
    return dataclasses.replace(
        parts[0], **arrays, settings=settings, source=text.source, notes=text.notes
    )
