from . import algorithms, plot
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

__version__: str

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
    "algorithms",
    "maximize",
    "minimize",
    "open_pool",
    "plot",
]
