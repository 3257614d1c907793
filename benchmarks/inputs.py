"""What the races run on."""

import hashlib
from pydoc_data.topics import topics

import jax
import numpy as np

import corrdim_jax as cd
from corrdim_jax import files, processes
from corrdim_jax.settings import DEFAULT_BUCKETS, DEFAULT_ETA, DEFAULT_MODEL

FLOWS = {"lorenz": processes.lorenz_flow, "rossler": processes.rossler_flow}
NAMES = ("real", "duplicates", "made-up", "noise", *FLOWS)


def prose(book: str | None) -> str:
    """The user's book or, without one, the language reference that comes with Python."""
    return cd.read_text(book, clean="gutenberg") if book else "\n".join(topics.values())


def real_rows(count: int, book: str | None) -> np.ndarray:
    """GPT-2's selected rows. They are kept on disk, since they take longer than any race."""
    text = prose(book)
    path = files.cache_folder() / f"rows-{hashlib.sha256(text.encode()).hexdigest()[:16]}.npy"
    if not path.exists() or len(np.load(path, mmap_mode="r")) < count:
        model, parts, skip = cd.load_model(DEFAULT_MODEL), [], 0
        ids = model.encode(text)
        while (missing := count - sum(map(len, parts))) > 0:
            if skip >= len(ids):
                raise cd.InputError(f"The text gives under {count:,} rows. Give a longer --book.")
            rows = cd.trajectory(model, ids, skip=skip, tokens=missing + 512)
            parts.append(rows.probs[cd.selected(rows.top_probability, DEFAULT_ETA)])
            skip += missing + 512
        with files.writing(path) as file:
            np.save(file, np.concatenate(parts))
    return np.array(np.load(path, mmap_mode="r")[:count])


def make_points(name: str, count: int, book: str | None) -> tuple[np.ndarray, str]:
    """The points of an input, and their metric."""
    if name in FLOWS:
        with jax.enable_x64():  # As a user's own integrator would give them.
            return np.array(FLOWS[name](jax.random.key(0), count)), "euclidean"
    if name == "noise":
        rows = np.array(processes.white_noise(jax.random.key(0), count, DEFAULT_BUCKETS))
    elif name == "made-up":  # Peaked like a model's, with no model.
        random = np.random.default_rng(0)
        mixing = 0.6 * random.standard_normal((12, DEFAULT_BUCKETS), np.float32)
        rows = np.exp(random.standard_normal((count, 12), np.float32) @ mixing)
        rows /= rows.sum(axis=1, keepdims=True)
    else:
        rows = real_rows(count, book)
        if name == "duplicates":  # The hardest kind: every fourth row is the same one.
            rows[::4] = rows[0]
    return rows, "fisher-rao"
