"""The hash by which a result names an input that came from no file."""

import hashlib
from typing import Any

import numpy as np

from corrdim_jax.inputs.audio import Audio


def input_hash(content: Any) -> str:
    """The SHA-256 of a text as UTF-8, or of ids or samples as little-endian 32-bit numbers."""
    digest, step = hashlib.sha256(), 1 << 22
    dtype, whole = ("<f4", content.samples) if isinstance(content, Audio) else ("<i4", content)
    whole = whole if isinstance(whole, str) else np.ravel(whole)
    for start in range(0, len(whole), step):
        part = whole[start : start + step]
        if isinstance(part, str):
            digest.update(part.encode(errors="surrogatepass"))
        else:
            digest.update(part.astype(dtype).data)
    return digest.hexdigest()
