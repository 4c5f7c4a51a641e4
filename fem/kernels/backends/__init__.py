"""Primitives, compilation and time loops for each kind of hardware."""
