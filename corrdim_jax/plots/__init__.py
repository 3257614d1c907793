"""Pictures. Each function draws on the matplotlib axes that it is given, and returns them."""

from corrdim_jax.plots.curves import plot_by_length, plot_curves, plot_local_slopes
from corrdim_jax.plots.grammars import plot_measurement, plot_transition
from corrdim_jax.plots.groups import plot_comparison, plot_groups
from corrdim_jax.plots.views import plot_three_buckets, plot_two_words

__all__ = [
    "plot_by_length",
    "plot_comparison",
    "plot_curves",
    "plot_groups",
    "plot_local_slopes",
    "plot_measurement",
    "plot_three_buckets",
    "plot_transition",
    "plot_two_words",
]
