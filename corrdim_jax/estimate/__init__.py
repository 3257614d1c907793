"""From a curve to a dimension."""
