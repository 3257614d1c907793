import json
import shutil

import jax.numpy as jnp
import numpy as np
import pytest
from huggingface_hub import constants
from safetensors.numpy import load_file, save_file

import corrdim_jax as cd
from tests.samples import write_tiny_gpt2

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
        (lambda folder: edit_config(folder, model_type="bert"), "architecture bert.*causal"),
        (lambda folder: edit_config(folder, n_layer=3), "no tensor h.2"),
        (lambda folder: edit_config(folder, n_inner=8), "has shape"),
        (lambda folder: edit_config(folder, activation_function="mish"), "activation_function"),
        (lambda folder: edit_config(folder, add_cross_attention=True), "add_cross_attention"),
    ],
)
def test_a_broken_model_names_its_cause(folder, spoil, cause):
    spoil(folder)
    with pytest.raises(cd.InputError, match=cause):
        cd.trajectory(folder, "some text", context=128)


def test_weights_that_give_nan(folder):
    tensors = load_file(folder / "model.safetensors")
    tensors["transformer.ln_f.bias"] = tensors["transformer.ln_f.bias"] * np.nan
    save_file(tensors, folder / "model.safetensors")
    with pytest.raises(cd.InputError, match="NaN at position 1"):
        cd.trajectory(folder, "some text", context=128)
