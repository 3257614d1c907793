from corrdim_jax.cli.main import run

run()
