"""A folder of finished results, each named by what decides its numbers."""

import hashlib
import json
import re
from pathlib import Path
from typing import Any

from corrdim_jax import files, results
from corrdim_jax.errors import InputError


class Store:
    """Results under the name `STEM-KEY.json`. Many processes may share the folder."""

    def __init__(self, folder: files.PathLike) -> None:
        self.folder = Path(folder).expanduser()
        try:
            files.check_writable(self.folder / "result.json")
        except InputError as error:
            message = str(error).replace(str(self.folder / "result.json"), f"to {folder}")
            raise InputError(message) from error

    def path(self, file: str, identity: dict[str, Any]) -> Path:
        """Where the result of a file belongs. `identity` is its content's hash and all settings."""
        described = json.dumps([results.FORMAT_VERSION, identity], sort_keys=True)
        key = hashlib.sha256(described.encode()).hexdigest()[:20]
        stem = re.sub(r"[^\w.-]+", "_", Path(file).stem).lstrip(".-")[:50]
        return self.folder / f"{stem or 'input'}-{key}.json"
