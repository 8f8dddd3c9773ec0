"""`train`, `tune`, `transfer` and `predict`."""

import json
from argparse import Namespace
from dataclasses import replace
from pathlib import Path
from typing import Any

from . import InputError, datasets, figures, training, tuning
from .configurations import CONFIGURATIONS, for_transfer
from .datasets import Dataset
from .diagnoser import Diagnoser
from .feeding import inputs
from .files import digest_of
from .methods import method_named
from .networks import Model
from .readers import Reading
from .reports import report, scores
from .runs import claimed
from .settings import Settings
from .splits import Part, few_samples, split_in_time


def train(args: Namespace) -> None:
    settings, data = _settings(args), _dataset(args)
    split = split_in_time(data.recordings, settings.window_counts)
    with claimed(args.out, _request(args, data, settings)):
        diagnoser = _trained(args, data, settings, split.train)
        print(report(diagnoser, split.test, args.out))


def tune(args: Namespace) -> None:
    configuration = replace(CONFIGURATIONS[args.config], settings=_settings(args))
    settings, data = configuration.settings, _dataset(args)
    name = args.method or configuration.method
    method = method_named(name, args.population)
    split = split_in_time(data.recordings, settings.window_counts)
    request = {"method": [name, args.population], "space": repr(configuration.space)}
    with claimed(args.out, _request(args, data, settings) | request):
        search = tuning.search(
            configuration, split, method, args.trials, args.out / "search", args.seed
        )
        figures.tuning(search).savefig(args.out / "tuning.png")
        diagnoser = _trained(args, data, replace(settings, **search.best_params), split.train)
        print(search, report(diagnoser, split.test, args.out, tuned=search.best_params), sep="\n\n")


def transfer(args: Namespace) -> None:
    source = Diagnoser.load(args.run)
    reading = Reading(args.rate, args.channel)
    data = datasets.load(args.data, args.loads, reading, source.rate, fallback=source.reading)
    if data.classes != source.classes:
        raise InputError(
            f"{args.data} has the classes {data.classes}, and {args.run} has {source.classes}; "
            "transfer needs the same ones"
        )
    settings = for_transfer(source.settings)
    split = split_in_time(data.recordings, settings.window_counts)
    samples = few_samples(split.train, args.samples, args.seed)
    weights = digest_of(*(array.tobytes() for array in source.model.get_weights()))
    request = {"source": weights, "samples": args.samples}
    with claimed(args.out, _request(args, data, settings) | request):
        predicted = training.outputs(source.model, inputs(split.test.windows, settings)).argmax(1)
        before = scores(split.test.labels, predicted)["accuracy"]
        diagnoser = _trained(args, data, settings, samples, source.model)
        print(report(diagnoser, split.test, args.out, accuracy_before=before))
        print(f"accuracy before transfer: {before / 100:.4f}")


def predict(args: Namespace) -> None:
    result = Diagnoser.load(args.run).diagnose(args.file, Reading(args.rate, args.channel))
    if args.json:
        print(json.dumps(result))
        return
    print(f"label: {result['label']}\nconfidence: {result['confidence']:.3f}")
    print(f"windows: {result['windows']}, of a recording at {result['rate']:g} Hz")
    print("votes:", ", ".join(f"{label} {n}" for label, n in result["votes"].items() if n))


def _settings(args: Namespace) -> Settings:
    settings = CONFIGURATIONS[args.config].settings
    return replace(settings, epochs=args.epochs or settings.epochs)


def _dataset(args: Namespace) -> Dataset:
    return datasets.load(args.data, args.loads, Reading(args.rate, args.channel), args.resample)


def _request(args: Namespace, data: Dataset, settings: Settings) -> dict[str, Any]:
    return {"command": args.command, "seed": args.seed} | data.identity() | settings.changes


def _trained(
    args: Namespace, data: Dataset, settings: Settings, part: Part, start: Model | None = None
) -> Diagnoser:
    """The run's model. A longer search may have found other settings than it was trained with."""
    run: Path = args.out
    if (run / "model.json").exists() and (finished := Diagnoser.load(run)).settings == settings:
        return finished
    backup = run / f"unfinished-{settings.key}.npz"
    model = training.train(settings, part, args.seed, start=start, backup=backup)
    diagnoser = Diagnoser(model, settings, data.classes, data.rate, data.reading)
    diagnoser.save(run)
    backup.unlink(missing_ok=True)
    return diagnoser
