"""Public data sets, the named experiments, the demo and the recipe of the built-in model."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
