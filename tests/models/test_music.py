import numpy as np
import pytest
import soundfile

import corrdim_jax as cd
from corrdim_jax.inputs.audio import is_audio
from corrdim_jax.models import music
from experiments.common.tiny_music import write_tiny_musicgen

RATE = 22_050
TONE = 0.5 * np.sin(2 * np.pi * 440 * np.arange(RATE) / RATE)


@pytest.mark.parametrize("suffix", ["wav", "flac", "ogg", "mp3", "aiff", "au"])
def test_every_format_gives_one_channel_at_any_rate(suffix, tmp_path):
    soundfile.write(tmp_path / f"tone.{suffix}", np.stack([1.5 * TONE, 0.5 * TONE], 1), RATE)
    path = (tmp_path / f"tone.{suffix}").rename(tmp_path / "no suffix")
    assert is_audio(path)
    samples = cd.read_audio(path).resampled(32_000, 0.5)
    assert len(samples) == 16_000 and samples.std() == pytest.approx(TONE.std(), rel=0.05)
    assert 2 * np.abs(np.fft.rfft(samples)).argmax() == 440


def test_bad_recordings(tmp_path, tiny):
    (tmp_path / "text").write_text("ID3 tags, and OggS", "utf-16")
    assert not is_audio(tmp_path / "text")
    (tmp_path / "cut.ogg").write_bytes(b"OggS\0" + bytes(99))
    with pytest.raises(cd.InputError, match="cannot be read as audio"):
        cd.read_audio(tmp_path / "cut.ogg")
    with pytest.raises(cd.InputError, match="silent"):
        cd.Audio(0 * TONE, RATE)
    with pytest.raises(cd.InputError, match="cannot read audio"):
        cd.measure_audio(cd.Audio(TONE, RATE), tiny)


@pytest.fixture(scope="module")
def musicgen(torch, tmp_path_factory):
    return cd.load_model(write_tiny_musicgen(tmp_path_factory.mktemp("musicgen")))


@pytest.mark.slow
@pytest.mark.parametrize("name", ["hungarian-dance-5.ogg", "vibe-ace.ogg"])
def test_rows_are_those_from_which_transformers_would_go_on(torch, musicgen, shared, name):
    from transformers import MusicgenForConditionalGeneration

    whole = cd.read_audio(shared / "audio" / name)
    clip = cd.Audio(whole.resampled(32_000, 30), 32_000)
    rows = cd.trajectory(musicgen, clip, buckets=None)
    assert rows.probs.shape == (1499, 2048) and rows.settings["context"] == 1500

    model = MusicgenForConditionalGeneration.from_pretrained(musicgen.name).eval()
    with torch.no_grad():
        codes = model.audio_encoder.encode(torch.tensor(clip.samples)[None, None]).audio_codes[0, 0]
    assert len(codes[0].unique()) > 100
    for position in (5, 749, 750, 1499):
        made = model.generate(
            **model.get_unconditional_inputs(),
            decoder_input_ids=codes[:, :position],
            max_new_tokens=5,
            do_sample=False,
            output_logits=True,
            return_dict_in_generate=True,
        )
        expected = made.logits[0][0].softmax(-1)
        np.testing.assert_allclose(rows.probs[position - 1], expected, rtol=2e-3, atol=1e-8)
        came = -np.log2(float(expected[codes[0, position]]))
        assert rows.surprisal[position - 1] == pytest.approx(came, abs=0.01)


@pytest.mark.slow
def test_a_long_recording_is_coded_in_parts_without_seams(musicgen, monkeypatch):
    noise = cd.Audio(np.random.default_rng(0).normal(0, 0.2, 21 * RATE), RATE)
    whole = musicgen.encode(noise)
    monkeypatch.setattr(music, "PART_SECONDS", 5)
    assert whole.shape == (1050, 4) and np.mean(musicgen.encode(noise) == whole) > 0.99
    assert np.mean(musicgen.encode(noise, 300) == whole[:300]) > 0.99


@pytest.mark.slow
def test_the_command_measures_a_song(musicgen, shared, command):
    song = shared / "audio" / "hungarian-dance-5.ogg"
    (result,) = command("measure", song, f"--model={musicgen.name}", "--json").results
    assert result["source"]["rows"] == 2292 and result["slope"] > 0
    with pytest.raises(cd.InputError, match="reads audio"):
        cd.measure_text("some text", musicgen)
