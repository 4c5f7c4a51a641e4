"""Public data sets as labelled recordings, read from a directory or downloaded once and verified."""

from . import cwru, harbin, ims, paderborn

__all__ = ["cwru", "harbin", "ims", "paderborn"]
