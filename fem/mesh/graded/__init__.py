"""Meshes of every part, graded towards the contact tracks, for the full solver."""
