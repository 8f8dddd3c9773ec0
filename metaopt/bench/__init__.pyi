from .bbob_suite import bbob
from .cec import cec2017, cec2022
from .classic_suite import classic
from .problem import Problem
from .reporting import report
from .study import run_study

__all__ = ["Problem", "bbob", "cec2017", "cec2022", "classic", "report", "run_study"]
