"""Counting pairs: the tile kernel, its drivers, and the curve that they give."""
