import numpy as np
import pytest

import corrdim_jax as cd
from corrdim_jax.texts import passages
from tests.samples import PROSE


def tokens_that_came(rows, text, model):
    return [passage.split("⟦")[1][:-1] for passage in passages(rows, text, rows.positions, model)]


@pytest.mark.parametrize("unit", ["words", "tokens"])
def test_a_shuffle_is_seeded_and_keeps_what_is_read(tiny, unit):
    text = PROSE[PROSE.index("On day") :]
    first, same, other = (cd.trajectory(tiny, text, shuffle=unit, seed=s) for s in (1, 1, 2))
    assert np.array_equal(first.probs, same.probs) and not np.allclose(first.probs, other.probs)
    assert (first.settings["shuffle"], first.settings["seed"]) == (unit, 1)
    read = passages(first, text, [1], tiny)[0][0] + "".join(tokens_that_came(first, text, tiny))
    pieces = str.split if unit == "words" else list
    assert read != text and sorted(pieces(read)) == sorted(pieces(text))


def test_what_follows_the_stretch_does_not_matter(tiny):
    options = dict(skip=170, tokens=200, shuffle="words")
    shorter, longer = (cd.trajectory(tiny, PROSE * n, **options) for n in (1, 9))
    assert np.array_equal(shorter.probs, longer.probs)


def test_a_text_with_no_spaces_has_no_words_to_shuffle(tiny):
    with pytest.raises(cd.InputError, match="shuffle=tokens"):
        cd.trajectory(tiny, "ACGT" * 100, shuffle="words")


def test_random_weights_are_seeded_and_recorded(tiny, tiny_folder):
    first, same, other = (
        cd.trajectory(tiny_folder, PROSE, random_weights=True, seed=seed) for seed in (1, 1, 2)
    )
    assert np.array_equal(first.probs, same.probs) and not np.array_equal(first.probs, other.probs)
    assert first.settings["random_weights"] and first.settings["seed"] == 1
    assert first.entropy.min() > 0.99 * np.log2(2500)
    with pytest.raises(cd.InputError, match="Pass random_weights to load_model"):
        cd.trajectory(tiny, PROSE, random_weights=True)


def test_a_control_is_not_taken_for_the_stored_result_of_its_text(command, tiny_folder, tmp_path):
    (tmp_path / "a.txt").write_text(PROSE)
    line = ["measure", "a.txt", f"--model={tiny_folder}", "--output=out", "--json"]
    controls = [[], ["--shuffle=words"], ["--shuffle=words", "--seed=1"], ["--random_weights"]]
    assert len({command(*line, *flags).results[0]["slope"] for flags in controls}) == 4
