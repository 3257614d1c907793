"""The card that a notebook shows for a result."""

import html
from typing import Any

import numpy as np

from corrdim_jax.estimate.fit import Estimate

WIDTH, HEIGHT, MARGIN = 150, 100, 4
CORNERS = 50
# Text and lines take the page's own colour, and the rest is translucent grey: any theme reads.
_CARD = (
    "display:inline-flex;flex-wrap:wrap;gap:1.2em;align-items:center;max-width:46em;"
    "padding:.8em 1em;border:1px solid #8886;border-radius:8px;background:#8881;line-height:1.45"
)
_SHOWN = ("model", "context", "metric", "eta", "buckets", "theiler")


def card(result: Estimate, settings: dict[str, Any], source: dict[str, Any]) -> str:
    """HTML that needs no script, style sheet or image."""
    slope, low, high = result.rounded()
    headline = "No dimension" if result.reason else f"ν = {slope}"
    lines = [
        result.reason or f"95% interval {low} to {high}",
        f"slope {slope} (R² {result.r2:.4f}), full slope {result.full_slope:.2f} "
        f"(R² {result.full_r2:.4f})",
        f"{result.points:,} points, {result.curve.duplicates:,} duplicates",
        source.get("file"),
        ", ".join(f"{name}={settings[name]}" for name in _SHOWN if name in settings),
        *(f"Note: {note}" for note in result.notes),
    ]
    text = "".join(f"<div>{html.escape(str(line))}</div>" for line in lines if line)
    # The classes stop a notebook from reading dollar signs as mathematics.
    return (
        f'<div class="tex2jax_ignore mathjax_ignore" style="{_CARD}">{_sketch(result)}'
        f'<div style="flex:1 1 20em"><b style="font-size:1.4em">{headline}</b>{text}</div></div>'
    )


def _sketch(result: Estimate) -> str:
    """The curve on log axes, over a band that marks the fitted range."""
    counts, _ = result.curve.distinct()
    radii, counts = np.log(result.curve.radii[counts > 0]), np.log(counts[counts > 0])
    across = (MARGIN, WIDTH - MARGIN)
    heights = np.interp(np.linspace(radii[0], radii[-1], CORNERS), radii, counts)
    ys = np.interp(heights, counts[[0, -1]], (HEIGHT - MARGIN, MARGIN))
    left, right = np.interp(np.log(result.fitted_radii), radii[[0, -1]], across)
    corners = (f"{x:.1f},{y:.1f}" for x, y in zip(np.linspace(*across, CORNERS), ys, strict=True))
    return (
        f'<svg width="{WIDTH}" height="{HEIGHT}" role="img" aria-label="log C against log ε">'
        f'<rect x="{left:.0f}" width="{right - left:.0f}" height="{HEIGHT}" fill="#8884"/>'
        f'<polyline points="{" ".join(corners)}" fill="none" stroke="currentColor" '
        'stroke-width="1.5"/></svg>'
    )
