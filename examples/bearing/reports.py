"""How well a model does on test windows, in numbers and figures."""

from pathlib import Path
from typing import Any

import keras
import numpy as np
from sklearn import metrics

from . import figures
from .diagnoser import Diagnoser
from .feeding import inputs
from .files import write_json
from .networks import STAGES
from .signals import Floats, Ints
from .splits import Part
from .training import outputs

SCORES = ("accuracy", "precision", "recall", "macro_f1")
_MAX_POINTS = 500  # in a t-SNE panel
_MAX_EXAMPLES = 4


def scores(labels: Ints, predicted: Ints) -> dict[str, float]:
    """In per cent. All but accuracy are means over the classes."""
    *macro, _ = metrics.precision_recall_fscore_support(
        labels, predicted, average="macro", zero_division=0
    )
    values = [metrics.accuracy_score(labels, predicted), *macro]
    return {name: 100 * float(value) for name, value in zip(SCORES, values, strict=True)}


def report(diagnoser: Diagnoser, test: Part, run: Path, **facts: Any) -> str:
    """Write metrics.json and the figures, and return a table to print."""
    classes, x = diagnoser.classes, inputs(test.windows, diagnoser.settings)
    predicted = outputs(diagnoser.model, x).argmax(axis=1)
    matrix = metrics.confusion_matrix(test.labels, predicted).tolist()
    details = {"test_windows": len(x), "classes": classes, "confusion": matrix}
    write_json(run / "metrics.json", scores(test.labels, predicted) | facts | details)
    figures.confusion(matrix, classes).savefig(run / "confusion.png")
    shown = np.sort(np.random.default_rng(0).permutation(len(x))[:_MAX_POINTS])
    features = _by_layer(diagnoser.model, x[shown])
    figures.tsne(features, test.labels[shown], classes).savefig(run / "tsne.png")
    if diagnoser.settings.sees_images:
        some = np.unique(np.linspace(0, len(classes) - 1, _MAX_EXAMPLES).astype(int))
        windows = {classes[c]: test.windows[test.labels == c][0] for c in some}
        figures.cwt_beside_wsst(windows, diagnoser.rate).savefig(run / "cwt-wsst.png")
    return str(
        metrics.classification_report(
            test.labels, predicted, target_names=classes, digits=4, zero_division=0
        )
    )


def _by_layer(model: Any, x: Floats) -> dict[str, Floats]:
    layers = [layer for layer in model.layers if layer.name in STAGES]
    return {layer.name: outputs(keras.Model(model.input, layer.output), x) for layer in layers}
