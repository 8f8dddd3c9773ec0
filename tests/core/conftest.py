import pytest


@pytest.fixture(autouse=True)
def enter_the_compiled_loop_sooner(monkeypatch):
    """Most budgets here are too small for it, and the ends of stages still go without it."""
    monkeypatch.setattr("metaopt._evaluation.compiled.SHORTEST_STAGE", 20)
