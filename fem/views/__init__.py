"""Images of meshes, modes, stress and motion. Each function returns a plotter, a movie or a figure."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
