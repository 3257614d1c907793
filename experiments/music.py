"""2405.06321, Fig. 15: the dimension of recordings by genre, as MusicGen hears them."""

from pathlib import Path
from typing import Any

from corrdim_jax import files
from corrdim_jax.settings import DEFAULT_MUSIC_MODEL
from experiments.common import corpora, drawing, sources, tiny_music
from experiments.common.command import Experiment, Tree
from experiments.common.settings import Setting, fixed, only
from experiments.common.work import Job, Run

SETTINGS = dict(
    audio=fixed(str, "Recordings, or a folder with a subfolder of them for each genre.", []),
    models=Setting(
        str,
        "A MusicGen. With none, a tiny random one is made.",
        [],
        [DEFAULT_MUSIC_MODEL],
        ["facebook/musicgen-large"],
    ),
    dtype=sources.READING["dtype"],
    skip=fixed(int, "Steps to pass over. A second has 50.", 0),
    tokens=Setting(int, "The steps to measure, each with all before it.", 400, 1500, 1500),
)
MOST_CURVES = 10


def plan(run: Run) -> Tree:
    run.need("PyTorch")
    made = run.folder / "tiny-music"
    if run.scale == "quick" and not (run.models and run.audio):
        if run.dry:
            return {"smoke test": Job(dict, {"hear made-up sound with a tiny random model": 0})}
        files.check_writable(made / "model" / "config.json")
        if not run.models and not (made / "model" / "model.safetensors").exists():
            tiny_music.write_tiny_musicgen(made / "model")
        run.models = run.models or [str(made / "model")]
        run.audio = run.audio or [str(tiny_music.write_recordings(made / "audio"))]
    wanted = "recordings (the paper has GTZAN: 100 clips of 30 s in each of 10 genres)"
    genres = sources.grouped(run, run.audio) or {"all": sources.lacking(run, "audio", wanted, 1000)}
    # Attention is causal, so one window gives every row its whole past, as stride 1 would.
    window = dict.fromkeys(("context", "stride"), run.tokens)
    model = only("models", run.models)
    return {name: corpora.study(run, clips, model, **window) for name, clips in genres.items()}


def draw(run: Run, found: Tree, figure: Any) -> None:
    ((left, right),) = drawing.panels(figure, 1, 2)
    firsts = [(name, group.results[0]) for name, group in found.items()][:MOST_CURVES]
    pieces = {f"{name}, {Path(x.source['file']).name}": x for name, x in firsts}
    drawing.curves(left, pieces, "Fig. 15, a piece of each genre")
    drawing.groups(right, found, "Fig. 15, by genre")


EXPERIMENT = Experiment("music", __doc__, SETTINGS, plan, draw)

if __name__ == "__main__":
    EXPERIMENT.launch()
