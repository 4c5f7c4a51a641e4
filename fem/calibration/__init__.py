"""Calibration of a digital twin to recordings of a real machine."""
