"""`corrdim-jax fetch`: fills the Hugging Face cache, for nodes that have no network."""

from collections.abc import Sequence
from typing import Any

from huggingface_hub import snapshot_download

from corrdim_jax.cli.reports import tell
from corrdim_jax.errors import InputError
from corrdim_jax.models.checkpoints import Checkpoint


def run(values: Any, arguments: Sequence[str]) -> int:
    for name in arguments:
        checkpoint = Checkpoint.find(name, values.revision, values.trust_remote_code)
        checkpoint.read("Config")
        if values.trust_remote_code and not checkpoint.is_folder:
            snapshot_download(name, revision=checkpoint.revision, allow_patterns="*.py")
        paths = checkpoint.weight_files()
        try:
            checkpoint.tokenizer()
        except InputError as error:  # Token ids can still be measured.
            tell(str(error))
        size = sum(path.stat().st_size for path in paths)
        print(f"{name}: revision {checkpoint.revision}, {size / 1e9:.2f} GB in {paths[0].parent}")
    tell("on a node with no network, share this cache (HF_HOME) and set HF_HUB_OFFLINE=1")
    return 0
