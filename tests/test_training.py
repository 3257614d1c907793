import json

import numpy as np
import pytest
from safetensors.numpy import load_file
from scipy.stats import entropy

import corrdim_jax as cd
from corrdim_jax.models.provenance import Provenance
from corrdim_jax.training import steps
from tests.samples import PROSE

SMALL = dict(context=16, width=32, layers=1, batch=32, progress=False)
TEXT = PROSE * 8


def test_a_markov_chain_is_learnt_to_its_entropy_rate(tmp_path):
    random = np.random.default_rng(0)
    transitions = random.dirichlet(np.full(6, 0.7), 6)
    ids, thresholds = [0], transitions.cumsum(axis=1)
    for draw in random.random(200_000):
        ids.append(np.searchsorted(thresholds[ids[-1]], draw))
    rate = np.linalg.matrix_power(transitions, 500)[0] @ entropy(transitions, base=2, axis=1)
    history = cd.train(ids, tmp_path, steps=400, snapshots=2, held_out=0.3, **SMALL)
    assert history[0].held_out_loss > 1.2 * rate
    assert history[-1].held_out_loss == pytest.approx(rate, rel=0.02)
    rows = cd.trajectory(tmp_path, ids, stride=16, tokens=5000)
    assert np.abs(rows.probs - transitions[np.array(ids)[rows.positions - 1]]).mean() < 0.01


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    folder = tmp_path_factory.mktemp("trained")
    return folder, cd.train(TEXT, folder, steps=30, snapshots=3, **SMALL)


def test_a_run_that_was_stopped_ends_as_one_that_was_not(trained, tmp_path, monkeypatch):
    taken, step = [], steps.step

    def stop_once(*arguments):
        taken.append(None)
        if len(taken) == 25:
            raise KeyboardInterrupt
        return step(*arguments)

    monkeypatch.setattr(steps, "step", stop_once)
    with pytest.raises(KeyboardInterrupt):
        cd.train(TEXT, tmp_path, steps=30, snapshots=3, **SMALL)
    assert cd.train(TEXT, tmp_path, steps=30, snapshots=3, **SMALL) == trained[1]
    assert len(taken) == 25 + 10
    ours, theirs = (load_file(path / "model.safetensors") for path in (tmp_path, trained[0]))
    assert all(np.array_equal(ours[name], theirs[name]) for name in theirs)
    assert cd.train(TEXT, tmp_path, steps=40, snapshots=4, **SMALL)[-1].step == 40


def test_a_snapshot_is_a_revision_with_the_loss_that_was_logged(trained):
    folder, history = trained
    assert [snapshot.step for snapshot in history] == [0, 10, 20, 30]
    held_out = TEXT[-round(len(TEXT) / 10 + 0.5) - 1 :]
    ids = cd.LanguageModel(folder).encode(held_out)
    for snapshot in history[::3]:
        network, bits = cd.load_model(folder, revision=snapshot.step), []
        for start in range(0, len(ids) - 1, 16):
            bits += list(cd.trajectory(network, ids[start : start + 17], stride=16).surprisal)
        assert np.mean(bits) == pytest.approx(snapshot.held_out_loss, abs=0.02)
    with pytest.raises(cd.InputError, match="step0, step10, step20, step30"):
        cd.load_model(folder, revision=15)


def test_the_training_text_is_passed_over_unless_asked_for(trained):
    folder, learnt = trained[0], int(0.9 * len(TEXT))
    rows = cd.trajectory(folder, TEXT)
    assert rows.positions[0] == rows.settings["skip"] == learnt and "skipped" in rows.notes[0]
    assert "may be false" in cd.trajectory(folder, TEXT, skip=1, tokens=50).notes[0]
    assert cd.trajectory(folder, TEXT, random_weights=True).positions[0] == learnt
    assert cd.trajectory(folder, TEXT[::-1]).positions[0] == 1
    with pytest.raises(cd.InputError, match="no more follow"):
        cd.trajectory(folder, TEXT[:learnt])
    with pytest.raises(cd.InputError, match=r"'Z'.*never saw"):
        cd.trajectory(folder, "On day Z")


def test_an_excerpt_or_an_edited_copy_of_the_training_data_is_known():
    random = np.random.default_rng(0)
    ids, unrelated = (random.choice(4, 50_000, p=[0.85, 0.05, 0.05, 0.05]) for _ in range(2))
    ids[9000:12_000] = unrelated[9000:12_000] = 0  # A run that two genomes may share.
    learnt = Provenance.after_learning(ids[:40_000], None)
    edited = np.where(np.arange(50_000) % 70 == 0, 3, ids)
    assert learnt.end_in(ids) == learnt.end_in(edited) == 40_000
    assert learnt.end_in(np.insert(ids, [0, 20_000], 1)) == 40_002
    assert learnt.end_in(ids[100:3000]) == 39_900
    assert learnt.end_in(unrelated) == learnt.end_in(ids[40_000:]) == learnt.end_in(ids[:5]) == 0


@pytest.mark.parametrize(
    ("sequence", "options", "cause"),
    [
        (TEXT, {"seed": 1}, "a run with seed=0"),
        (TEXT[::-1], {}, "a run with another input"),
        (TEXT, {"heads": 5}, "does not divide"),
        (TEXT, {"held_out": 0}, "held_out=0"),
        (TEXT, {"width": 2**14, "layers": 99}, "GB of memory"),
        ("abc", {}, "longer sequence"),
        ("a" * 999, {}, "two different symbols"),
        ("12, 7\n" * 999, {}, "list of numbers"),
        ([0.5, 1.5], {}, "token ids"),
    ],
    ids=range(9),
)
def test_bad_input_leaves_a_run_as_it_was(trained, sequence, options, cause):
    before = (trained[0] / "training.json").read_text()
    with pytest.raises(cd.InputError, match=cause):
        cd.train(sequence, trained[0], **SMALL | options)
    assert (trained[0] / "training.json").read_text() == before


def test_the_command_trains_and_measures_and_spares_other_folders(command, tmp_path):
    (tmp_path / "a.txt").write_text(TEXT)
    line = ["train", "a.txt", "--steps=4", "--context=16", "--width=32", "--layers=1", "--batch=32"]
    assert command(*line, "--output=.").is_one_message("could overwrite")
    (result,) = command(*line, "--output=model", "--json").results
    assert result["settings"]["skip"] == int(0.9 * len(TEXT))
    assert json.loads((tmp_path / "model/training.json").read_text())["format_version"] == 1
    followed = command(
        "measure", "a.txt", "--model=model", "--revisions=0,4", "--output=o", "--json"
    )
    assert len({result["mean_loss"] for result in followed.results}) == 2
    assert (tmp_path / "o/study.png").exists()
    unmeasured = command(*line, "--output=model", "--eta=0.001")
    assert unmeasured.status == 1 and "the model is saved" in unmeasured.err
