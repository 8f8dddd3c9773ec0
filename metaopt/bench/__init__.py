"""Test suites, studies that compare methods on them, and reports of the results."""

import lazy_loader

# The names are those of __init__.pyi. Each is imported at its first use, as numba is slow to load.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
