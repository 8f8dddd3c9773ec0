"""Everything that describes a model and its training."""

from dataclasses import asdict, dataclass, replace
from typing import Any

from .files import digest_of


@dataclass(frozen=True)
class Settings:
    """The defaults are the first paper's, where it states them."""

    network: str = "cnn-bilstm"
    kernel: int = 9
    second_kernel: int | None = None  # as `kernel`, if None
    stride: int = 1
    pool: int = 2
    filters: int = 16
    units: int = 32
    batch_norm: bool = False
    average: bool = False  # Classify the mean of the recurrent outputs instead of the last.
    dropout: float = 0.0
    l2: float = 0.0

    learning_rate: float = 0.004
    decay: float = 1.0  # The learning rate falls along a cosine to this share of itself.
    epochs: int = 10
    batch_size: int = 32
    frozen: bool = False  # Only the output layer learns.

    crops: int = 0  # Fresh random crops an epoch for each window; with 0, the windows themselves.
    noisy: float = 0.0  # The share of training windows that get noise.
    distorted: float = 0.0  # The share of crops that get another speed and equaliser.
    recombined: bool = False  # Crops of a class are mixed with each other.
    linear_axis: bool = False  # Images have a linear frequency axis instead of a logarithmic one.

    @property
    def sees_images(self) -> bool:
        """System 2's networks do."""
        return self.network.endswith("gru")

    @property
    def window_counts(self) -> tuple[int, int, int]:
        """Training, validation and test windows from a recording, as in each paper."""
        return (140, 20, 40) if self.sees_images else (150, 50, 50)

    @property
    def changes(self) -> dict[str, Any]:
        """From the defaults. Stored runs are known by these, so a new setting strands none."""
        return {name: v for name, v in asdict(self).items() if v != getattr(Settings, name)}

    @property
    def key(self) -> str:
        """For the names of files that depend on these settings."""
        return digest_of(repr(sorted(self.changes.items())).encode())[:12]

    @property
    def graph(self) -> "Settings":
        """The same for all settings that compile to the same training step."""
        return replace(
            self,
            learning_rate=0.0,
            decay=1.0,
            epochs=0,
            crops=0,
            noisy=0.0,
            distorted=0.0,
            recombined=False,
        )
