"""Solvers whose SIMD lanes are the records of a batch."""
