"""Files and arrays, to tokens or points."""
