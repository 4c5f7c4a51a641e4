"""Simulation of many scenarios into a library."""
