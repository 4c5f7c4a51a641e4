"""Finite-element assembly and modal reduction of the rings and housing."""
