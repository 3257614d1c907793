"""Sequences to set beside a text: noise, growing networks, Markov chains and known sets.

Each takes a key first, then its number of steps, and is pure: it works under `jit`, and under
`vmap` over keys. Sizes and parameters must be plain values. Results are float32, or float64 inside
`jax.enable_x64`.
"""

from corrdim_jax.processes.attractors import henon_map, lorenz_flow, rossler_flow
from corrdim_jax.processes.markov import Chain, markov_chain
from corrdim_jax.processes.networks import barabasi_albert, fapa
from corrdim_jax.processes.noise import Rows, dirichlet_noise, dirichlet_rows, white_noise
from corrdim_jax.processes.sets import cantor_set, sierpinski_triangle, uniform_cube

__all__ = [
    "Chain",
    "Rows",
    "barabasi_albert",
    "cantor_set",
    "dirichlet_noise",
    "dirichlet_rows",
    "fapa",
    "henon_map",
    "lorenz_flow",
    "markov_chain",
    "rossler_flow",
    "sierpinski_triangle",
    "uniform_cube",
    "white_noise",
]
