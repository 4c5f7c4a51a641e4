"""Bearing diagnosis from geometry and approximate speed alone. `pipeline.py` lists the stages."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
