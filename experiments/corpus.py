"""2405.06321, Fig. 4: books by language, model and genre, shuffled, and under random weights."""

from pathlib import Path
from typing import Any

import corrdim_jax as cd
from experiments.common import corpora, drawing, sources
from experiments.common.command import Experiment, Tree
from experiments.common.rates import DISTIL, SMALL, XL
from experiments.common.reports import Group
from experiments.common.settings import SEED, Setting, fixed
from experiments.common.work import Run

LAPTOP_MODELS = [SMALL, DISTIL, f"{SMALL}-medium", "HuggingFaceTB/SmolLM2-135M"]
PAPER_MODELS = [XL, SMALL, f"{SMALL}-medium", f"{SMALL}-large", *corpora.DTYPES]
LANGUAGE_MODELS = [
    "chinese=IDEA-CCNL/Wenzhong2.0-GPT2-3.5B-chinese",
    "german=malteos/gpt2-xl-wechsel-german",
    "japanese=nlp-waseda/gpt2-xl-japanese",
]
SETTINGS = sources.READING | dict(
    models=Setting(
        str, "Those of Fig. 4b. The first does the rest.", [DISTIL], LAPTOP_MODELS, PAPER_MODELS
    ),
    tokens=sources.tokens(12_000),
    languages=fixed(str, "A folder with a subfolder of books for each other language.", []),
    language_models=Setting(str, "SUBFOLDER=MODEL, for such a language.", [], [], LANGUAGE_MODELS),
    genres=fixed(str, "A folder with a subfolder of English texts for each other genre.", []),
    seed=SEED,
)
LANGUAGE_BOOKS = {"chinese": 32, "german": 16, "japanese": 16}
LANGUAGE_SAMPLES = ["red-chamber.txt", "buddenbrooks-latin1.txt", "kokoro-shiftjis.txt"]
GENRE_TEXTS = {"sep": 60, "wikipedia": 40, "papers": 242}
GENRE_TOKENS = {"sep": 25_000, "wikipedia": 30_000, "papers": 15_000}


def plan(run: Run) -> Tree:
    books, model = sources.english_books(run), run.models[0]
    if not all("=" in pair for pair in run.language_models):
        raise cd.InputError("--language_models takes SUBFOLDER=MODEL, such as german=my/model.")
    own_model = dict(pair.split("=", 1) for pair in run.language_models)
    samples = zip(LANGUAGE_BOOKS, sources.samples(run, LANGUAGE_SAMPLES), strict=False)
    languages = corpora.optional(run, "languages", "books in other languages", LANGUAGE_BOOKS)
    languages = languages or {name: [file] for name, file in samples if not run.texts}
    genres = corpora.optional(run, "genres", "long English articles", GENRE_TEXTS)
    english = corpora.study(run, books, model)

    def of_genre(name: str) -> Any:
        tokens = min(run.tokens, GENRE_TOKENS.get(name, run.tokens))
        return corpora.study(run, genres[name], model, skip=0, tokens=tokens)

    by_language = {
        name: corpora.study(run, files, own_model.get(name.lower(), model))
        for name, files in languages.items()
    }
    return {
        "genres": {"English books": english}
        | ({name: of_genre(name) for name in genres} or {"others": corpora.not_run("no --genres")}),
        "controls": {
            "shuffled words": corpora.study(run, books, model, shuffle="words", seed=run.seed),
            "random weights": corpora.study(run, books, model, random_weights=True, seed=run.seed),
        },
        "languages": {"English": english}
        | (by_language or {"others": corpora.not_run("no --languages")}),
        "models": {name: corpora.study(run, books, name) for name in run.models},
    }


def draw(run: Run, found: Tree, figure: Any) -> None:
    a, b, c, d, e, last = drawing.several(figure, 6)
    genres, languages = (
        {name: group for name, group in found[kind].items() if isinstance(group, Group)}
        for kind in ("genres", "languages")
    )
    drawing.groups(a, languages, f"Fig. 4a, N = {run.tokens:,}")
    drawing.groups(b, found["models"], "Fig. 4b", label=lambda name: Path(name).name)
    for name, group in genres.items():
        c.plot(group.values("full_r2"), group.values("full_slope"), "o", alpha=0.6, label=name)
    c.set(xlabel="R²", ylabel="full slope", xlim=(None, 1))
    c.locator_params(axis="x", nbins=4)
    drawing.title(c, "Fig. 4c")
    drawing.legend(c)
    for ax, letter, (name, group) in zip((d, e), "de", found["controls"].items(), strict=True):
        drawing.groups(ax, {"books": languages["English"], name: group}, f"Fig. 4{letter}")
    controls = {"as written": languages["English"], **found["controls"]}
    drawing.curves(last, {name: x.results[0] for name, x in controls.items()}, "The first book")


EXPERIMENT = Experiment("corpus", __doc__, SETTINGS, plan, draw)

if __name__ == "__main__":
    EXPERIMENT.launch()
