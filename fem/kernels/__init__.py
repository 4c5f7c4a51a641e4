"""Time-stepping code in three layers, each of which calls only the one before it.

1. `physics`: pure functions of values, with no arrays, indices or lane count.
2. `stages`: load from the records of `state` and `structures`, call the physics, and store.
3. `backends`: the primitives that the first two are written against, compilation, and the time loops.
"""
