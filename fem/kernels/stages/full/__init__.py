"""Stages of the full solver. Each takes a work index and the model, and writes only what that index owns.

`schedule` lists them in order. No stage uses atomic operations, so results do not depend on the thread count.
"""
