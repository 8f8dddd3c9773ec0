"""The named models, and the ranges in which each is tuned."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace

import metaopt as mo

from .settings import Settings


@dataclass(frozen=True)
class Configuration:
    settings: Settings
    space: Mapping[str, mo.Int | mo.Float]
    trial_share: float = 1.0  # of the epochs, that a search trains each trial for

    @property
    def brief(self) -> Settings:
        return replace(self.settings, epochs=math.ceil(self.trial_share * self.settings.epochs))

    @property
    def method(self) -> str:
        """The one that its paper tunes with."""
        return "issa" if self.settings.sees_images else "ga-gwo"


_PAPER_1 = Settings()
_PAPER_1_SPACE: dict[str, mo.Int | mo.Float] = {
    # On a CPU, TensorFlow trains a kernel of over 14 strides about 40 times as slowly.
    "kernel": mo.Int(3, 14),
    "filters": mo.Int(8, 32, step=4),
    "units": mo.Int(8, 48, step=8),
    "learning_rate": mo.Float(3e-4, 1e-2, log=True),
}

_SYSTEM_1 = Settings(
    kernel=112,
    second_kernel=5,
    stride=8,
    pool=4,
    filters=48,
    units=24,
    batch_norm=True,
    average=True,
    learning_rate=0.008,
    decay=0.0,
    epochs=50,
    batch_size=64,
    crops=4,
    noisy=0.7,
    distorted=0.65,
)
_SYSTEM_1_SPACE: dict[str, mo.Int | mo.Float] = {
    "kernel": mo.Int(48, 112, step=16),
    "filters": mo.Int(32, 56, step=8),
    "units": mo.Int(16, 40, step=8),
    "learning_rate": mo.Float(2e-3, 2e-2, log=True),
}

_PAPER_2 = Settings(
    network="mcnn-bigru",
    kernel=2,
    second_kernel=7,
    filters=8,
    dropout=0.2,
    l2=1e-4,
    learning_rate=0.002,
    decay=0.1,
    epochs=10,
)
_PAPER_2_SPACE: dict[str, mo.Int | mo.Float] = {
    "learning_rate": mo.Float(1e-4, 1e-2, log=True),
    "l2": mo.Float(1e-6, 1e-2, log=True),
    "decay": mo.Float(0.01, 1.0, log=True),
    "dropout": mo.Float(0.0, 0.6),
    "kernel": mo.Int(2, 4),
    "second_kernel": mo.Int(5, 9),
    "units": mo.Int(16, 64, step=8),
}

_SYSTEM_2 = replace(_PAPER_2, linear_axis=True, batch_norm=True, average=True, noisy=0.5, epochs=15)

CONFIGURATIONS = {
    "system1": Configuration(_SYSTEM_1, _SYSTEM_1_SPACE, trial_share=0.2),
    "system1-paper": Configuration(_PAPER_1, _PAPER_1_SPACE),
    **{
        name: Configuration(replace(_PAPER_1, network=name), _PAPER_1_SPACE)
        for name in ("cnn", "cnn-lstm", "cnn-transformer")
    },
    "system2": Configuration(_SYSTEM_2, _PAPER_2_SPACE, trial_share=0.5),
    "system2-paper": Configuration(_PAPER_2, _PAPER_2_SPACE),
    **{
        name: Configuration(replace(_PAPER_2, network=name), _PAPER_2_SPACE)
        for name in ("gru", "bigru")
    },
}


def for_transfer(settings: Settings) -> Settings:
    """Ten epochs. The paper retrains the output layer alone, at the rate that it was tuned with."""
    if not settings.crops:
        return replace(settings, epochs=10, decay=1.0, frozen=True)
    return replace(settings, epochs=10, crops=96, recombined=True, learning_rate=0.005)
