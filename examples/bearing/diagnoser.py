"""A trained network, with what is needed to use it on a new recording."""

import json
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import keras
import numpy as np

from . import InputError
from .datasets import at_rate
from .feeding import inputs
from .files import replacing, write_json
from .networks import Model
from .readers import Reading, read
from .runs import check_format
from .settings import Settings
from .signals import WINDOW, cut, standardised, window_starts
from .training import outputs

MAX_VOTES = 1000


@dataclass(frozen=True)
class Diagnoser:
    model: Model
    settings: Settings
    classes: list[str]
    rate: float
    reading: Reading

    def diagnose(self, path: Path, given: Reading) -> dict[str, Any]:
        """The class that most windows vote for, and its mean probability over all of them."""
        signal = read(path, given.or_else(self.reading))
        samples = at_rate(path, *signal, self.rate)
        if len(samples) < WINDOW:
            raise InputError(
                f"{path} is too short: it lasts {len(samples) / self.rate:.3g} s, and a window is "
                f"{WINDOW / self.rate:.3g} s"
            )
        starts = window_starts(len(samples), min(len(samples) // WINDOW, MAX_VOTES))
        x = inputs(standardised(cut(samples, starts)), self.settings, cached=False)
        probabilities = outputs(self.model, x)
        votes = np.bincount(probabilities.argmax(axis=1), minlength=len(self.classes))
        confidences = probabilities.mean(axis=0)
        ranking = np.lexsort((-confidences, -votes))
        return {
            "label": self.classes[ranking[0]],
            "confidence": float(confidences[ranking[0]]),
            "votes": {self.classes[i]: int(votes[i]) for i in ranking},
            "windows": len(starts),
            "rate": signal.rate,
        }

    def save(self, run: Path) -> None:
        """model.json goes last: while it is missing, the run is unfinished."""
        (run / "model.json").unlink(missing_ok=True)
        save_model(self.model, run / "model.keras")
        facts = {"classes": self.classes, "rate": self.rate, "reading": asdict(self.reading)}
        write_json(run / "model.json", facts | {"settings": asdict(self.settings)})

    @classmethod
    def load(cls, run: Path) -> "Diagnoser":
        check_format(run)
        if not (run / "model.json").exists():
            raise InputError(f"{run} holds no finished model; repeat its command to finish it")
        try:
            facts = json.loads((run / "model.json").read_bytes())
            settings, reading = Settings(**facts["settings"]), Reading(**facts["reading"])
            model = load_model(run / "model.keras")
            return cls(model, settings, facts["classes"], facts["rate"], reading)
        except (OSError, ValueError, KeyError, TypeError) as error:
            raise InputError(f"{run} has a damaged model.json or model.keras ({error})") from None


def save_model(model: Model, path: Path) -> None:
    with replacing(path) as draft:
        model.save(draft)


def load_model(path: Path) -> Model:
    return keras.saving.load_model(path, compile=False, safe_mode=True)
