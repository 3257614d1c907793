import json
import shutil
import sys

import jax.numpy as jnp
import numpy as np
import pytest
from huggingface_hub import constants
from safetensors.numpy import load_file, save_file
from tokenizers import Tokenizer, models, pre_tokenizers

import corrdim_jax as cd
from corrdim_jax.cli.main import main
from tests.samples import write_llama_config, write_tiny_gpt2

IDS = np.arange(40)[None]


@pytest.fixture
def folder(tiny_folder, tmp_path):
    return shutil.copytree(tiny_folder, tmp_path / "model")


def edit_config(folder, **changes):
    path = folder / "config.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | changes))


def test_weights_in_several_files_and_without_a_prefix(tiny, folder):
    tensors = load_file(folder / "model.safetensors")
    tensors = {name.removeprefix("transformer."): tensor for name, tensor in tensors.items()}
    (folder / "model.safetensors").unlink()
    where = {name: f"part-{i % 2}.safetensors" for i, name in enumerate(tensors)}
    for file in set(where.values()):
        save_file({name: x for name, x in tensors.items() if where[name] == file}, folder / file)
    (folder / "model.safetensors.index.json").write_text(json.dumps({"weight_map": where}))
    assert np.array_equal(cd.load_model(folder).network(IDS), tiny.network(IDS))


@pytest.mark.parametrize(("dtype", "tolerance"), [(jnp.bfloat16, 0.3), ("float16", 0.04)])
def test_16_bit_models_are_close(tiny, tiny_folder, dtype, tolerance):
    model = cd.load_model(tiny_folder, dtype)
    assert model.network.unembedding.dtype == dtype
    assert 0 < np.abs(model.network(IDS) - tiny.network(IDS)).max() < tolerance


def test_a_folders_revision_covers_its_weights_and_tokenizer(tiny, folder, tmp_path):
    assert cd.LanguageModel(folder).revision == tiny.revision
    assert cd.LanguageModel(write_tiny_gpt2(tmp_path / "other", seed=1)).revision != tiny.revision
    (folder / "tokenizer_config.json").write_text('{"add_prefix_space": true}')
    assert cd.LanguageModel(folder).revision != tiny.revision


def test_an_unknown_model(monkeypatch):
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", True)
    for name in ("nobody/no-such-model", "./no/such/folder"):
        with pytest.raises(cd.InputError, match="is not a folder, and no such model"):
            cd.load_model(name)


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda folder: (folder / "config.json").unlink(), "no config.json"),
        (lambda folder: (folder / "config.json").write_text("{"), "config .* cannot be read"),
        (lambda folder: (folder / "model.safetensors").unlink(), "no model.safetensors"),
        (lambda folder: (folder / "model.safetensors").write_text("x"), "weights .* cannot be"),
        (lambda folder: (folder / "tokenizer.json").unlink(), "tokenizer"),
        (lambda folder: (folder / "tokenizer.json").write_text("{"), "tokenizer .* cannot be"),
        (
            lambda folder: edit_config(folder, model_type="t5"),
            "architecture t5.*causal",
        ),
        (lambda folder: edit_config(folder, n_layer=3), "no tensor transformer.h.2"),
        (lambda folder: edit_config(folder, n_inner=8), "has shape"),
        (lambda folder: edit_config(folder, activation_function="mish"), "activation_function"),
        (lambda folder: edit_config(folder, add_cross_attention=True), "add_cross_attention"),
    ],
)
def test_a_broken_model_names_its_cause(folder, spoil, cause):
    spoil(folder)
    with pytest.raises(cd.InputError, match=cause):
        cd.trajectory(folder, "some text", context=128)


def test_a_stored_head_overrules_a_config_that_says_tied(tiny, folder):
    tensors = load_file(folder / "model.safetensors")
    save_file(
        tensors | {"lm_head.weight": 2 * tensors["transformer.wte.weight"]},
        folder / "model.safetensors",
    )
    np.testing.assert_allclose(cd.load_model(folder).network(IDS), 2 * tiny.network(IDS), atol=1e-5)


def test_a_word_has_no_space_before_it_that_was_not_typed(folder):
    pieces = ["▁", "\n", ",", "▁,"]
    tokenizer = Tokenizer(models.BPE({piece: i for i, piece in enumerate(pieces)}, [("▁", ",")]))
    tokenizer.pre_tokenizer = pre_tokenizers.Metaspace()
    tokenizer.save(str(folder / "tokenizer.json"))
    (folder / "tokenizer_config.json").write_text('{"tokenizer_class": "PreTrainedTokenizerFast"}')
    assert cd.trajectory(folder, IDS, words=[",", " ,"]).words == {",": 2, " ,": 3}


@pytest.mark.slow
def test_what_fetch_leaves_is_enough_with_no_network(monkeypatch, capsys):
    assert main(["fetch", "distilbert/distilgpt2"]) == 0
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", True)
    rows = cd.trajectory("distilbert/distilgpt2", "some text", context=8)
    assert rows.settings["revision"] in capsys.readouterr().out


def test_weights_that_give_nan(folder):
    tensors = load_file(folder / "model.safetensors")
    tensors["transformer.ln_f.bias"] = tensors["transformer.ln_f.bias"] * np.nan
    save_file(tensors, folder / "model.safetensors")
    with pytest.raises(cd.InputError, match="NaN at position 1"):
        cd.trajectory(folder, "some text", context=128)


@pytest.mark.parametrize(
    "feature",
    [
        {"rope_parameters": {"rope_type": "dynamic", "factor": 2.0, "rope_theta": 1e4}},
        {"rope_interleaved": True},
        {"hidden_act": "mish"},
        {"quantization_config": {"quant_method": "awq"}},
    ],
)
def test_a_feature_that_the_llama_port_lacks_is_refused_by_name(feature, tmp_path):
    with pytest.raises(cd.InputError, match=f"{next(iter(feature))}=.*bridge"):
        cd.LanguageModel(write_llama_config(tmp_path, **feature))


def test_an_architecture_with_no_port_says_what_to_install(folder, monkeypatch):
    edit_config(folder, model_type="gptj")
    monkeypatch.setitem(sys.modules, "torch", None)
    with pytest.raises(cd.InputError, match=r"gptj.*pip install torch"):
        cd.load_model(folder)


def test_remote_code_does_not_run_unasked(folder):
    (folder / "mine.py").write_text(f"open({str(folder / 'ran')!r}, 'w')")
    edit_config(folder, model_type="mine", auto_map={"AutoConfig": "mine.Config"})
    with pytest.raises(cd.InputError, match="set trust_remote_code"):
        cd.load_model(folder)
    assert not (folder / "ran").exists()


def test_weights_that_cannot_fit_are_refused_before_they_are_read(tmp_path):
    write_llama_config(tmp_path, hidden_size=2**16, intermediate_size=2**20)
    with pytest.raises(cd.InputError, match=r"GB of memory.*16-bit"):
        cd.load_model(tmp_path)
    with pytest.raises(cd.InputError, match="shards=99 is more than"):
        cd.load_model(tmp_path, shards=99)


def test_the_japanese_models_refuse_a_text_that_is_not_split(tiny_folder, tmp_path):
    model = cd.LanguageModel(shutil.copytree(tiny_folder, tmp_path / "nlp-waseda/gpt2-xl-japanese"))
    assert len(model.encode("川 の 水 が 増えた 。 " * 50))
    with pytest.raises(cd.InputError, match="jumanpp"):
        model.encode("川の水が増えた。" * 50)
