import hashlib
import math
import unicodedata

import numpy as np
import pytest
from huggingface_hub import snapshot_download

import corrdim_jax as cd
from corrdim_jax.cli.demo import demo_text
from tests.samples import PROSE


def has_no_dimension(text, model, context):
    try:
        result = cd.measure_text(text, model, context)
    except ValueError:
        return True
    return math.isnan(result.dimension) and bool(result.reason)


def test_a_result_holds_what_is_needed_to_repeat_it(tiny):
    result = cd.measure_text(PROSE, tiny, context=128, skip=10, tokens=300)
    assert result.source["sha256"] == hashlib.sha256(PROSE.encode()).hexdigest()
    assert result.settings["revision"] == tiny.revision and result.settings["stride"] == 64
    assert {"corrdim-jax", "jax", "transformers"} <= result.versions.keys()
    fit_only = ("revision", "shares", "between", "plateau")
    settings = {name: x for name, x in result.settings.items() if name not in fit_only}
    assert cd.measure_text(PROSE, **settings).summary() == result.summary()


def test_a_longer_text_is_noted(tiny):
    length = len(PROSE.encode())
    assert "longer" in cd.trajectory(tiny, PROSE, context=128, tokens=length - 1).notes[0]
    assert not cd.trajectory(tiny, PROSE, context=128, tokens=length).notes
    assert "ends after" in cd.trajectory(tiny, PROSE, context=128, tokens=length + 1).notes[0]


def test_the_default_stride(tiny):
    assert cd.trajectory(tiny, "abc", context=8).settings["stride"] == 1
    assert cd.trajectory(tiny, "abc", context=128).settings["stride"] == 64


@pytest.mark.parametrize(
    "saved",
    [
        PROSE.replace("\n", "\r\n"),
        PROSE.replace("\n", "\r"),
        "\ufeff" + PROSE,
        unicodedata.normalize("NFD", PROSE),
    ],
)
def test_line_ends_marks_and_accents_change_no_token(tiny, saved):
    assert np.array_equal(tiny.encode(saved), tiny.encode(PROSE))


def test_a_special_token_in_a_text_is_ordinary_text(tiny):
    assert len(tiny.encode("<|endoftext|>")) == 13


def test_only_the_head_of_a_long_text_is_tokenised(tiny, monkeypatch):
    lengths, encode = [], tiny.tokenizer.encode
    monkeypatch.setattr(
        tiny.tokenizer,
        "encode",
        lambda text, **k: (lengths.append(len(text)), encode(text, **k))[1],
    )
    assert len(tiny.encode(PROSE * 10_000, 500)) == 500
    assert sum(lengths) < 20_000


def test_degenerate_text_has_no_dimension(tiny):
    assert has_no_dimension(" a" * 400, tiny, context=2)


@pytest.mark.parametrize(
    ("text", "options", "cause"),
    [
        (PROSE, {"context": 161}, "reads 160 tokens"),
        (PROSE, {"context": 160, "bos": True}, "at most 159"),
        (PROSE, {"context": 0}, "context=0"),
        (PROSE, {"stride": 129}, "stride=129"),
        (PROSE, {"skip": 10_000}, "skip=10000"),
        (PROSE, {"tokens": 0}, "tokens=0"),
        (PROSE, {"tokens": 100}, "only 99 points"),
        (PROSE, {"theiler": 10_000}, "theiler=10000"),
        (PROSE, {"eta": 2}, "eta=2"),
        (PROSE, {"dtype": "int8"}, "dtype"),
        ("", {}, "0 tokens"),
        ([1, 2, 2500], {}, "Token 2 has the id 2500"),
        ([1, -1], {}, "Token 1 has the id -1"),
        ([0.5, 1.5], {}, "integer token ids"),
        (b"bytes", {}, "one string"),
    ],
)
def test_mistakes_are_found_before_the_weights_are_read(tiny_folder, text, options, cause):
    model = cd.LanguageModel(tiny_folder)
    with pytest.raises(cd.InputError, match=cause):
        cd.measure_text(text, model, **{"context": 128, **options})
    assert "network" not in vars(model)


@pytest.fixture(scope="module")
def gpt2():
    return cd.load_model("openai-community/gpt2")


@pytest.mark.slow
def test_gpt2_by_either_name_or_from_a_folder(gpt2):
    folder = snapshot_download(gpt2.name, allow_patterns=["config.json", "tokenizer*"])
    results = [cd.measure_text(demo_text(), name, tokens=500) for name in (gpt2, "gpt2", folder)]
    assert results[0].slope == results[1].slope == results[2].slope


@pytest.mark.slow
def test_gpt2_on_awkward_input(gpt2):
    assert has_no_dimension(" a" * 400, gpt2, context=512)
    assert gpt2.start_token not in gpt2.encode("one <|endoftext|> two")
    assert np.array_equal(gpt2.encode(demo_text() * 9, 2000), gpt2.encode(demo_text())[:2000])
    with pytest.raises(ValueError, match="1024"):
        cd.measure_text(demo_text(), gpt2, context=1025)
