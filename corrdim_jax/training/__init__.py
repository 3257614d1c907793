"""Training a small GPT-2 on a sequence of a user's own symbols."""
