"""Black-box optimisation on a compiled core.

import metaopt as mo

result = mo.minimize(lambda x: ((x - 1) ** 2).sum(), [(-5, 5)] * 10, max_evals=5000, seed=0)
"""

from . import plot
from ._checkpoint.file import CheckpointError
from ._engine.ledger import Status
from ._evaluation.records import Evaluation, Report
from ._minimize import maximize, minimize
from ._optimizer import Optimizer
from ._options import Options
from ._parameters import Categorical, Float, Int
from ._result import History, Result, Samples
from ._workers import EvaluationTimeout, Finished, Pool, WorkerDied, Workers, open_pool
from .algorithms import CMAES, DE, GA, GAGWO, GWO, ISSA, PSO, SSA, Auto, Grid, Method, Random

__version__ = "0.3.0"

__all__ = [
    "CMAES",
    "DE",
    "GA",
    "GAGWO",
    "GWO",
    "ISSA",
    "PSO",
    "SSA",
    "Auto",
    "Categorical",
    "CheckpointError",
    "Evaluation",
    "EvaluationTimeout",
    "Finished",
    "Float",
    "Grid",
    "History",
    "Int",
    "Method",
    "Optimizer",
    "Options",
    "Pool",
    "Random",
    "Report",
    "Result",
    "Samples",
    "Status",
    "WorkerDied",
    "Workers",
    "maximize",
    "minimize",
    "open_pool",
    "plot",
]
