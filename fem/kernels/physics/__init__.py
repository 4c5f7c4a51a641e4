"""Pure functions of values in SI units.

A value is a float32 or float64 scalar, a SIMD vector, or, when called from Python, a NumPy array.
Functions use `select` instead of branches, and typed constants, because a bare literal would promote
float32 to float64.
"""
