"""System 1's experiments. Each yields a row for each run."""

import itertools
from collections.abc import Iterator

from ..configurations import CONFIGURATIONS, for_transfer
from ..settings import Settings
from ..splits import few_samples, split_for_fold, split_overlapping
from ..training import train
from .lab import Lab, Row, score

FOLDS = 10
SAMPLES = (10, 40)
SNRS = (8, 4, 0, -4)


def tuned_system1(lab: Lab, load: int) -> Settings:
    return lab.tuned("system1", load, lab.budget.system1)


def system1(lab: Lab) -> Iterator[Row]:
    for load, seed in itertools.product(lab.loads, lab.seeds):
        yield {"case": f"load {load}"} | lab.tested(tuned_system1(lab, load), load, seed)


def transfer(lab: Lab) -> Iterator[Row]:
    """From each load to each other one, with no samples of it and with a few."""
    for source in lab.loads:
        yield from _transfers(lab, tuned_system1(lab, source), source, "")


def noise(lab: Lab) -> Iterator[Row]:
    for snr, load, seed in itertools.product(SNRS, lab.loads, lab.seeds):
        yield {"case": f"{snr} dB"} | lab.tested(tuned_system1(lab, load), load, seed, snr=snr)


def baselines1(lab: Lab) -> Iterator[Row]:
    """Untuned, and the paper's own network under its overlapping protocol as well."""
    for name in ("cnn", "cnn-lstm", "cnn-transformer", "system1-paper"):
        for load, seed in itertools.product(lab.main_loads, lab.seeds):
            yield {"case": name} | lab.tested(CONFIGURATIONS[name].settings, load, seed)
    for load, seed in itertools.product(lab.main_loads, lab.seeds):
        row = _overlapping(lab, CONFIGURATIONS["system1-paper"].settings, load, seed)
        yield {"case": "system1-paper, overlapping", "load": load, "seed": seed} | row


def paper1(lab: Lab) -> Iterator[Row]:
    """The paper's own network, tuned, then under noise and at other loads."""
    for load in lab.main_loads:
        settings = lab.tuned("system1-paper", load, lab.budget.paper1)
        for snr, seed in itertools.product((None, 0, -4), lab.seeds):
            case = "clean" if snr is None else f"{snr} dB"
            yield {"case": case} | lab.tested(settings, load, seed, snr=snr)
        yield from _transfers(lab, settings, load, "other load, ")


def folds(lab: Lab) -> Iterator[Row]:
    """Ten-fold cross-validation, in blocks of time."""
    for load, fold in itertools.product(lab.main_loads, range(FOLDS)):
        yield {"case": f"load {load}", "fold": fold} | _fold(lab, load, fold)


def _transfers(lab: Lab, settings: Settings, source: int, prefix: str) -> Iterator[Row]:
    targets = [load for load in lab.loads if load != source]
    for samples, target, seed in itertools.product((0, *SAMPLES), targets, lab.seeds):
        row = (
            _transferred(lab, settings, (source, target), samples, seed)
            if samples
            else lab.tested(settings, source, seed, at=target)
        )
        run = {"load": source, "target": target, "seed": seed}
        yield {"case": f"{prefix}{samples} samples"} | run | row


def _transferred(
    lab: Lab, settings: Settings, pair: tuple[int, int], samples: int, seed: int
) -> Row:
    (source, target), retraining = pair, for_transfer(settings)

    def compute() -> Row:
        split, start = lab.split(settings, target), lab.model(settings, source, seed)
        model = train(retraining, few_samples(split.train, samples, seed), seed, start=start)
        return score(model, settings, split.test)

    name = f"load{source}-seed{seed}-to{target}-with{samples}-{retraining.key}"
    return lab.kept(name, settings, compute)


def _overlapping(lab: Lab, settings: Settings, load: int, seed: int) -> Row:
    def compute() -> Row:
        split = split_overlapping(lab.data[load].recordings, settings.window_counts, seed)
        return score(train(settings, split.train, seed), settings, split.test)

    return lab.kept(f"overlapping-load{load}-seed{seed}", settings, compute)


def _fold(lab: Lab, load: int, fold: int) -> Row:
    settings = CONFIGURATIONS["system1"].brief  # Untuned, as a search would have seen the folds.

    def compute() -> Row:
        recordings, count = lab.data[load].recordings, sum(settings.window_counts)
        training, test = split_for_fold(recordings, fold, FOLDS, count)
        return score(train(settings, training, seed=fold), settings, test)

    return lab.kept(f"fold{fold}-load{load}", settings, compute)
