"""The reduced and the solid solver on a GPU."""
