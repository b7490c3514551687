"""The options that shape a network and its training."""

from typing import Literal, Self

from pydantic import Field, model_validator

from voxlens.errors import InputError
from voxlens.options import Count, Options


class NetworkSettings(Options):
    dimensions: Literal[2, 3] = 2
    """2 sees the mean along z, and 3 the volume."""
    filters: tuple[Count, ...] = Field(default=(32, 64, 128), min_length=1)
    """Kernels in each unit of convolution, pooling and dropout."""
    kernels: tuple[Count, ...] = Field(default=(3, 3, 3), min_length=1)
    """The kernels' side in each unit."""
    convolutions: tuple[Count, ...] = Field(default=(1, 1, 1), min_length=1)
    """Convolutions in each unit."""
    pool: int = Field(default=2, ge=1)
    """The side of each unit's max pooling; 1 keeps every voxel."""
    dense: int = Field(default=625, ge=0)
    """Units of the dense layer. With 0, the classes are read straight from the last unit."""
    leak: float = Field(default=0.1, ge=0, le=1)
    """The leaky ReLU's slope below zero."""
    dropout: float = Field(default=0.25, ge=0, lt=1)
    """After each unit: the paper's α."""
    dense_dropout: float = Field(default=0.5, ge=0, lt=1)
    """After the dense layer: β."""
    rho: float = Field(default=0.85, ge=0, lt=1)
    """RMSprop's decay: ρ."""
    learning_rate: float = Field(default=0.001, gt=0)
    """RMSprop's step size."""
    loss: Literal["categorical", "binary"] = "categorical"
    """The cross-entropy of the softmax outputs."""
    batch: int = Field(default=128, ge=1)
    """Trials per step."""
    steps: int = Field(default=1500, ge=1)
    """Training steps."""
    patience: int = Field(default=0, ge=0)
    """Stops after this many steps without a lower loss on an inner fold; 0 never stops early."""
    noise: float = Field(default=0.0, ge=0)
    """The standard deviation of noise added to the input in training."""
    initialisations: int = Field(default=1, ge=1)
    """Trainings per fold; their accuracies are averaged."""
    snapshots: int = Field(default=1, ge=1)
    """Averages accuracy over this many final models, 25 steps apart. Not with `patience`."""
    precision: Literal["float32", "bfloat16"] = "float32"
    """bfloat16 is faster only on hardware that has it."""

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if not len(self.filters) == len(self.kernels) == len(self.convolutions):
            raise InputError("`filters`, `kernels` and `convolutions` need one entry per unit each.")
        if self.snapshots > 1 and self.patience:
            raise InputError("use either `snapshots` or `patience`.")
        return self
