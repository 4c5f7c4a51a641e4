"""One reader for all recording formats. A format's module and library are imported on first use."""

from .reading import read_recording

__all__ = ["read_recording"]
