"""Scores and figures of a model on labelled recordings."""
