"""Mesh import and export."""
