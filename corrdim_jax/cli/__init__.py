"""The `corrdim-jax` command."""
