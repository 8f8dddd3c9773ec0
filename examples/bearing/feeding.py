"""What a network is given to learn from, epoch by epoch."""

import math

import numpy as np

from . import augment
from .images import images
from .settings import Settings
from .signals import Floats, Ints
from .splits import Part


def inputs(windows: Floats, settings: Settings, *, cached: bool = True) -> Floats:
    if settings.sees_images:
        return images(windows, linear_axis=settings.linear_axis, cached=cached)
    return windows


def fixed_inputs(part: Part, settings: Settings) -> Floats:
    """For training without crops. The noise is drawn once, as images are slow to make."""
    rng = np.random.default_rng(0)
    return inputs(augment.partly_noisy(part.windows, settings.noisy, rng), settings)


class Feed:
    """Whole batches only, as each new shape would be traced again."""

    def __init__(self, part: Part, settings: Settings, seed: int) -> None:
        self._part, self._settings, self._seed = part, settings, seed
        self._fixed = None if settings.crops else fixed_inputs(part, settings)
        self._weights = class_weights(part.labels)
        count = len(part.labels) * max(settings.crops, 1)
        self.batch_size = min(settings.batch_size, count)
        self.steps = count // self.batch_size

    def batches(self, epoch: int) -> list[tuple[Floats, Ints, Floats]]:
        """Inputs, labels and weights. They depend only on the seed and the epoch."""
        rng = np.random.default_rng([self._seed, epoch])
        if self._fixed is None:
            x, y = augment.draw(self._part, self._settings, rng)
        else:
            order = rng.permutation(len(self._fixed))
            x, y = self._fixed[order], self._part.labels[order]
        rows = [slice(i * self.batch_size, (i + 1) * self.batch_size) for i in range(self.steps)]
        return [(x[row], y[row], self._weights[y[row]]) for row in rows]


def class_weights(labels: Ints) -> Floats:
    """Each class counts alike, however many recordings it has."""
    counts = np.bincount(labels)
    weights: Floats = (counts.mean() / counts).astype(np.float32)
    return weights


def learning_rate(settings: Settings, epoch: int) -> float:
    cosine = (1 + math.cos(math.pi * epoch / settings.epochs)) / 2
    return settings.learning_rate * (settings.decay + (1 - settings.decay) * cosine)
