"""How much is sampled, and how a rough structure is ranked by one gradient."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from saddlepath_core.arrays import Indices, Mask
from saddlepath_core.interfaces.potential import Point
from saddlepath_core.local_model import LocalModel


@dataclass(frozen=True)
class Effort:
    """Upper limits, for the TS and again for each molecule."""

    batches: int = 3
    """Of structures folded by the force field."""
    ranked: int = 24
    """Conformers whose energy is computed."""
    optimized: int = 6
    exhaustive: bool = False
    """Whether to optimize that many even if they rank far behind, and to verify every saddle."""

    @classmethod
    def of(cls, conformers: int | None) -> Self:
        if conformers is None:
            return cls()
        ranked = max(cls.ranked, 4 * conformers)
        return cls(ranked // 8, ranked, conformers, exhaustive=True)


def promise(numbers: Indices, point: Point, bonds: Mask | None = None) -> float:
    """The energy that a model Hessian expects after relaxing, in eV."""
    gradient = LocalModel(numbers, point, bonds).gradient
    return point.energy - float(np.vdot(gradient, gradient)) / 2
