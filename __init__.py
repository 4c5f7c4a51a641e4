"""Ballpass simulates faulty rolling bearings and diagnoses machines that have never failed."""
