"""The HDF5 library of simulated records, which the simulator writes and training reads."""

from .reader import Library, open_selection
from .writer import LibraryWriter, write_library

__all__ = ["Library", "LibraryWriter", "open_selection", "write_library"]
