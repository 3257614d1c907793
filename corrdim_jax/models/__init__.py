"""Language models, and the rows that they make of a text."""
