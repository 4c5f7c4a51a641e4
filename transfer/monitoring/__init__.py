"""Condition monitoring: the state of each measurement point over time. `pipeline.py` lists the stages."""
