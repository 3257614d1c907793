"""Recordings, in any format that libsndfile reads."""

import dataclasses
import math
import os
import re
from typing import Any

import numpy as np

from corrdim_jax import files, limits
from corrdim_jax.errors import InputError, whole_number

# libsndfile itself would take the byte-order mark of UTF-16 for the start of an MP3.
_SIGNATURE = re.compile(
    rb"OggS\0|fLaC[\0\x80]|ID3[\2-\4]|(RIF[FX]|RF64)....WAVE|FORM....AIF|\.snd\0"
    rb"|caff\0|riff\.\x91|....ftypM4A|\xff[\xe2\xe3\xf2\xf3\xfa\xfb]",
    re.S,
)
MOST_RATE = 768_000


@dataclasses.dataclass(frozen=True, eq=False)
class Audio:
    """One channel of `samples`, from −1 to 1, at `rate` samples a second."""

    samples: np.ndarray
    rate: int
    source: dict[str, Any] | None = None

    def __post_init__(self) -> None:
        whole_number("rate", self.rate, 1, MOST_RATE)
        samples = np.asarray(self.samples)
        if samples.ndim != 1 or samples.dtype.kind != "f" or not np.isfinite(samples).all():
            raise InputError(
                f"The samples are {samples.dtype} of shape {samples.shape}, or not all finite. "
                "Give one channel of floats from −1 to 1."
            )
        if not samples.any():
            raise InputError("The recording is empty or silent. Check the file.")

    def resampled(self, rate: int, seconds: float) -> np.ndarray:
        """The first `seconds`, at another rate."""
        from scipy.signal import resample_poly

        head = np.asarray(self.samples)[: int(min(seconds * self.rate, len(self.samples)))]
        common = math.gcd(rate, self.rate)
        return resample_poly(head, rate // common, self.rate // common).astype(np.float32)


def is_audio(path: files.PathLike) -> bool:
    return bool(_SIGNATURE.match(files.first_bytes(path)))


def read_audio(path: files.PathLike) -> Audio:
    """Reads WAV, FLAC, Ogg, MP3, AIFF or AU, and averages its channels."""
    import soundfile

    try:
        with files.reading(path), open(path, "rb") as raw, soundfile.SoundFile(raw) as file:
            limits.require_memory(4 * file.frames * (file.channels + 1), str(path))
            samples, rate = file.read(dtype="float32", always_2d=True), file.samplerate
    except soundfile.LibsndfileError as error:
        raise InputError(
            f"{path} cannot be read as audio ({error.error_string}). Save it as WAV or FLAC."
        ) from error
    source = {"file": os.fspath(path), "sha256": files.sha256_of(path)}
    return Audio(samples.mean(axis=1), rate, source)
