"""The reduced solver's back end for libraries on a CPU: each SIMD lane holds one record of a batch.

No lane is unused, whatever the number of balls, and shaft and cage are vectorised too. It runs the stages of
`cpu.STANDARD_SIMD` with the same order of summation, so the two give the same samples in every bit.
"""
