"""Black-box optimisation on a compiled core.

import metaopt as mo

result = mo.minimize(lambda x: ((x - 1) ** 2).sum(), [(-5, 5)] * 10, max_evals=5000, seed=0)
"""

import lazy_loader

__version__ = "0.3.0"

# The names are those of __init__.pyi. Each is imported at its first use, as numba is slow to load.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
