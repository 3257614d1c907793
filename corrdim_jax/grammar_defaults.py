"""The defaults and limits of grammars. Outside their package, so that `--help` needs no JAX."""

PROBABILISTIC = "P"
WEIGHTED = "W"
NORMALISED_EMISSIONS = "W-normalised-emissions"
CHAIN = "W-metropolis"
MODELS = (PROBABILISTIC, WEIGHTED, NORMALISED_EMISSIONS, CHAIN)

OBSERVED = 27
SURFACE_TEMPERATURE = 0.01
XI = 1000.0
GRAMMARS = 120
SENTENCES = 200
BLOCK_LENGTH = 2
PROPOSALS = 100
LONGEST_PREFIX = 128

MOST_WORDS = 4000  # A tree with more leaves is drawn again.
MOST_HIDDEN = 1024
MOST_OBSERVED = 1_000_000
MOST_XI = 1e5  # Trees grow to several times ξ leaves before they are thrown away.
LEAST_TEMPERATURE = 1e-18  # Below it, float64 cannot tell sums of log weights apart.
MOST_PROPOSALS = 10**9
MOST_BLOCK_LENGTH = 64
MOST_PREFIX = 1024
