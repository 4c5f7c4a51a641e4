"""Pseudo-labels for the target recordings, and self-training on them."""
