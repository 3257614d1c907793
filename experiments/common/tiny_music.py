"""A model and recordings that are made on the spot, so that a smoke test downloads neither."""

from pathlib import Path

import numpy as np

from corrdim_jax.models.pytorch import import_torch

RATE, SECONDS = 32_000, 8


def write_recordings(folder: Path) -> Path:
    """Two genres, of one recording each: a rising tone in noise, and noise alone."""
    import soundfile

    times = np.arange(RATE * SECONDS) / RATE
    noise = 0.1 * np.random.default_rng(0).normal(size=len(times))
    for genre, samples in {"tone": noise + 0.1 * np.sin(600 * times**2), "noise": noise}.items():
        (folder / genre).mkdir(parents=True, exist_ok=True)
        soundfile.write(folder / genre / f"{genre}.wav", samples, RATE)
    return folder


def write_tiny_musicgen(folder: Path) -> Path:
    """A random MusicGen with the real one's rate, four tracks and 2,048 codes. Needs PyTorch."""
    torch = import_torch("A MusicGen runs through the bridge")
    import transformers

    torch.manual_seed(0)
    text = transformers.T5Config(vocab_size=8, d_model=8, d_kv=4, d_ff=8, num_layers=1, num_heads=2)
    audio = transformers.EncodecConfig(
        **dict(sampling_rate=32_000, upsampling_ratios=[8, 5, 4, 4], target_bandwidths=[2.2]),
        **dict(codebook_size=2048, hidden_size=8, num_filters=4, use_causal_conv=False),
    )
    decoder = transformers.MusicgenDecoderConfig(
        hidden_size=32,
        ffn_dim=32,
        num_hidden_layers=2,
        num_attention_heads=2,
        initializer_factor=0.2,
    )
    config = transformers.MusicgenConfig(text_encoder=text, audio_encoder=audio, decoder=decoder)
    model = transformers.MusicgenForConditionalGeneration(config)
    model.generation_config.update(
        decoder_start_token_id=2048, pad_token_id=2048, bos_token_id=2048
    )
    # Biases would drown the sound, and the codebooks begin as zeros: all would get one code.
    with torch.no_grad():
        for name, weight in model.audio_encoder.encoder.named_parameters():
            weight *= "bias" not in name
        left = model.audio_encoder.encoder(0.1 * torch.randn(1, 1, 640 * 2048))[0].T
        for layer in model.audio_encoder.quantizer.layers:
            layer.codebook.embed.copy_(left)
            left = 0.3 * (left - left.mean(0))
    model.save_pretrained(folder)
    return folder
