"""MusicGen through the bridge: audio to EnCodec codes, and codes to the main track's logits."""

import functools
import math
from typing import Any

import numpy as np

from corrdim_jax import streams
from corrdim_jax.errors import InputError
from corrdim_jax.inputs.audio import Audio
from corrdim_jax.models import pytorch
from corrdim_jax.models.bridge import Bridge
from corrdim_jax.models.checkpoints import Checkpoint

CLIP_SECONDS = 30  # The length that MusicGen was trained on, and that of the paper's clips.
# EnCodec takes about 30 MB for each second, so a long recording is coded in overlapping parts.
PART_SECONDS, MARGIN_SECONDS = 90, 3


def _load(checkpoint: Checkpoint, config: Any, dtype: str, seed: int | None) -> Any:
    import transformers

    loader = transformers.AutoModelForTextToWaveform
    module = pytorch.load_module(loader, checkpoint, config, dtype, None)
    module.audio_encoder.float()  # A code is a nearest neighbour, which rounding would change.
    if seed is not None:  # The codes stay real, as a text does under a random model.
        module.decoder = pytorch.load_module(loader, checkpoint, config, dtype, seed).decoder
    return module


class MusicGen(Bridge):
    """A step is one code from each track. The first track is what is predicted and measured."""

    def __init__(self, checkpoint: Checkpoint, config: Any, dtype: str, seed: int | None) -> None:
        pytorch.import_torch(f"{checkpoint.name} is a MusicGen, which runs through the bridge")
        if config.decoder.audio_channels != 1:
            raise InputError(f"{checkpoint.name} has audio_channels=2. Give a mono MusicGen.")
        self.rate, self.hop = config.audio_encoder.sampling_rate, config.audio_encoder.hop_length
        self.max_context = config.decoder.max_position_embeddings - 1
        self.usual_context = CLIP_SECONDS * self.rate // self.hop
        load = functools.partial(_load, checkpoint, config, dtype, seed)
        super().__init__(load, checkpoint.name, dtype, self.max_context)

    def encode(self, audio: Audio, limit: int | None) -> np.ndarray:
        """The codes of the first `limit` steps, as (steps, tracks)."""
        import torch

        part, margin = (s * self.rate // self.hop for s in (PART_SECONDS, MARGIN_SECONDS))
        seconds = math.inf if limit is None else (limit + 2 * margin) * self.hop / self.rate
        samples, coder = audio.resampled(self.rate, seconds), self.network.audio_encoder
        codes = []
        for step in range(0, -(-len(samples) // self.hop), part):
            lead = min(step, margin)
            piece = samples[(step - lead) * self.hop : (step + part + margin) * self.hop]
            with pytorch.inference(coder):
                made = coder.encode(torch.tensor(piece, device=coder.device)[None, None])
            codes.append(made.audio_codes[0, 0].T[lead : lead + part].cpu().numpy())
        return np.concatenate(codes)[:limit].astype(np.int32)

    def start(self, batches: int) -> list[Any]:
        return streams.stream_devices(1)

    def logits(self, windows: np.ndarray, positions: int) -> np.ndarray:
        import torch

        model, (batch, width, _) = self.network, windows.shape
        tracks = model.config.decoder.num_codebooks
        # MusicGen reads track k with a delay of k steps, after a start token.
        delayed = np.full((batch, tracks, width + 1), model.config.decoder.pad_token_id)
        for k in range(min(tracks, width)):
            delayed[:, k, k + 1 :] = windows[:, : width - k, k]
        no_prompt = model.get_unconditional_inputs(batch)
        with pytorch.inference(model):
            logits = model(
                decoder_input_ids=torch.tensor(delayed, device=model.device).flatten(0, 1),
                encoder_outputs=no_prompt.encoder_outputs,
                attention_mask=no_prompt.attention_mask,
                use_cache=False,
            ).logits
        return pytorch.to_numpy(logits[::tracks, -positions:])
