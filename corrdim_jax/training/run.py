"""A training run, from a sequence to a folder."""

import math
import numbers
from pathlib import Path
from typing import Any, NamedTuple

import jax
import numpy as np
from tqdm.auto import tqdm

from corrdim_jax import files, limits, settings, streams
from corrdim_jax.errors import InputError, checked_seed, whole_number
from corrdim_jax.inputs.hashes import input_hash
from corrdim_jax.models import weights
from corrdim_jax.models.checkpoints import import_transformers
from corrdim_jax.models.ports import shapes_of
from corrdim_jax.models.provenance import Provenance
from corrdim_jax.training import folder as stored
from corrdim_jax.training import steps as optimiser
from corrdim_jax.training.symbols import as_symbols

PASSES, USUAL_STEPS = 20, (100, 3000)
DEFAULTS = settings.TRAINING


class Snapshot(NamedTuple):
    """The model after `step` steps. Losses are in bits a token, and step 0 has no training loss."""

    step: int
    training_loss: float | None
    held_out_loss: float


def train(
    sequence: Any,
    output: files.PathLike,
    *,
    steps: int | None = None,
    snapshots: int = DEFAULTS["snapshots"],
    held_out: float = DEFAULTS["held_out"],
    context: int = DEFAULTS["context"],
    width: int = DEFAULTS["width"],
    layers: int = DEFAULTS["layers"],
    heads: int = DEFAULTS["heads"],
    batch: int = DEFAULTS["batch"],
    learning_rate: float = DEFAULTS["learning_rate"],
    alphabet: str = "",
    vocabulary: int | None = None,
    seed: int = 0,
    progress: bool = True,
) -> list[Snapshot]:
    """Trains a small GPT-2 on a sequence, or goes on with the run in `output`.

    `output` then opens as the snapshot with the lowest held-out loss, and `revision=STEP` as any
    other. Measuring the same sequence with it passes over the part that it learnt.

    Args:
        sequence: A string, whose symbols are its characters, or token ids.
        output: A new folder, or that of an unfinished run.
        steps: By default 20 passes over the sequence, but from 100 to 3,000 steps.
        snapshots: Saves this many models at even intervals, and the untrained one.
        held_out: The share, at the end of the sequence, that is never trained on.
        context: The most tokens that the model reads.
        width: The size of a hidden state.
        layers: The number of layers.
        heads: The number of attention heads, which must divide `width`.
        batch: The windows in a step.
        learning_rate: The peak rate of AdamW.
        alphabet: Characters that the model should know, beyond those of the string.
        vocabulary: The number of token ids. By default, one more than the largest.
        seed: Fixes the first weights and the order of the windows.
        progress: Shows a bar on standard error.
    """
    sizes = dict(context=context, width=width, layers=layers, heads=heads, batch=batch)
    sizes = {name: whole_number(name, value, 1, 2**14) for name, value in sizes.items()}
    for name, share in dict(held_out=held_out, learning_rate=learning_rate).items():
        if not (isinstance(share, numbers.Real) and 0 < float(share) < 1):
            raise InputError(f"{name}={share!r} is out of range. Give more than 0 and less than 1.")
    if width % heads:
        raise InputError(f"heads={heads} does not divide width={width}. Change one of them.")
    ids, vocabulary, letters = as_symbols(sequence, alphabet, vocabulary)
    learnt = len(ids) - math.ceil(held_out * len(ids))
    if learnt <= context:
        raise InputError(
            f"{learnt:,} of the {len(ids):,} symbols are left to train on, and a window takes "
            f"{context + 1:,}. Give a longer sequence, or lower context or held_out."
        )
    if steps is None:
        steps = int(np.clip(PASSES * learnt // (batch * context), *USUAL_STEPS))
    steps = whole_number("steps", steps, 1, 10**8)
    stops = np.linspace(0, steps, min(whole_number("snapshots", snapshots, 1, 1000), steps) + 1)
    run: dict[str, Any] = dict(
        steps=steps, snapshots=int(snapshots), held_out=float(held_out), **sizes
    )
    run |= dict(learning_rate=float(learning_rate), seed=checked_seed(seed), alphabet=letters)
    run |= dict(vocabulary=vocabulary, sha256=input_hash(ids))
    config = _config(vocabulary, **sizes)
    config |= Provenance.after_learning(ids[:learnt], letters).config_entry()

    folder = Path(output).expanduser()
    state, saved = stored.load_state(folder, _fresh_state(config, batch, seed), run)
    history = [Snapshot(**entry) for entry in saved]
    if not history:  # From here on, the folder is known to be a run's.
        stored.save_state(folder, state, run, [])
    done = history[-1].step if history else -1
    rates = optimiser.rates(learning_rate, steps)
    with tqdm(
        total=steps, initial=max(done, 0), desc="Training", **streams.bar_options(progress)
    ) as bar:
        for stop in [round(stop) for stop in stops if round(stop) > done]:
            losses = []
            for step in range(max(done, 0), stop):
                starts = np.random.default_rng([seed, step]).integers(learnt - context, size=batch)
                windows = ids[starts[:, None] + np.arange(context + 1)].astype(np.int32)
                state, loss = optimiser.step(state, windows, rates[step])
                losses.append(float(loss))
                bar.update()
            unseen = optimiser.mean_loss(state[0], ids[learnt - 1 :], context, batch)
            if not math.isfinite(unseen):
                raise InputError(f"Training diverged before step {stop}. Lower learning_rate.")
            history.append(Snapshot(stop, float(np.mean(losses)) if losses else None, unseen))
            stored.save_model(folder / f"step{stop}", state[0], config, letters)
            if unseen <= min(snapshot.held_out_loss for snapshot in history):
                stored.save_model(folder, state[0], config, letters)
            stored.save_state(folder, state, run, [snapshot._asdict() for snapshot in history])
            bar.set_description(f"Training (held-out loss {unseen:.4f} bits)", refresh=False)
            done = stop
    return history


def _config(
    vocabulary: int, context: int, width: int, layers: int, heads: int, **_: int
) -> dict[str, Any]:
    return {
        "model_type": "gpt2",
        "architectures": ["GPT2LMHeadModel"],
        **dict(vocab_size=vocabulary, n_positions=context, n_embd=width),
        **dict(n_layer=layers, n_head=heads, bos_token_id=None, eos_token_id=None),
        **dict.fromkeys(("attn_pdrop", "embd_pdrop", "resid_pdrop"), 0.0),
    }


def _fresh_state(described: dict[str, Any], batch: int, seed: int) -> tuple[Any, Any]:
    config = import_transformers().GPT2Config.from_dict({**described})
    shapes = shapes_of(config, "float32")
    parameters = sum(leaf.size for leaf in jax.tree.leaves(shapes))
    # A step keeps each layer's states and attention for its gradient, and the logits thrice.
    of_a_layer = 30 * config.n_embd + 3 * config.n_head * config.n_positions
    of_a_token = config.n_layer * of_a_layer + 3 * config.vocab_size
    limits.require_memory(
        4 * (5 * parameters + batch * config.n_positions * of_a_token),
        f"Training {parameters:,} weights",
        limits.free_memory(streams.local_devices()[0]),
        "Lower batch, context, width or layers.",
    )
    network = weights.fill(shapes, weights.drawn(shapes, config.initializer_range, seed))
    return network, optimiser.OPTIMISER.init(network)
