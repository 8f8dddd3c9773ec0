"""The experiments of `reproduce`, and how much each may train."""

from dataclasses import dataclass

EXPERIMENTS = (
    "system1",
    "transfer",
    "noise",
    "system2",
    "baselines1",
    "paper1",
    "baselines2",
    "folds",
    "unseen",
    "band",
    "methods",
)


@dataclass(frozen=True)
class Search:
    trials: int
    population: int


@dataclass(frozen=True)
class Budget:
    seeds: int
    every_load: bool  # Otherwise searches, baselines and checks use only the first load.
    system1: Search
    paper1: Search
    system2: Search
    methods: Search
    method_seeds: int
    coarse: bool  # The methods search a small grid, so that they can share every training.


BUDGETS = {
    "standard": Budget(
        seeds=3,
        every_load=False,
        system1=Search(trials=10, population=4),
        paper1=Search(trials=8, population=4),
        system2=Search(trials=10, population=4),
        methods=Search(trials=40, population=5),
        method_seeds=100,
        coarse=True,
    ),
    # 200 wolves for 10 iterations of two evaluations; 30 sparrows and 3 scouts for 40 iterations
    "paper": Budget(
        seeds=10,
        every_load=True,
        system1=Search(trials=4200, population=200),
        paper1=Search(trials=4200, population=200),
        system2=Search(trials=1350, population=30),
        methods=Search(trials=1350, population=30),
        method_seeds=10,
        coarse=False,
    ),
}
