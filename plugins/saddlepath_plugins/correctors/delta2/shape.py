"""What a card must say to rebuild a Δ² model."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from saddlepath_core.arrays import Array
from saddlepath_plugins.correctors.delta2.features import Features


@dataclass(frozen=True)
class Shape:
    network: str
    members: int
    width: int
    layers: int
    direct: bool

    @property
    def unit(self) -> float:
        """eV for one unit of a network's output."""
        return 1.0 if self.direct else 0.1

    def visible(self, structures: Sequence[Features]) -> Sequence[Features]:
        """The direct baseline learns nothing from the low level but the geometry."""
        if not self.direct:
            return structures
        return [replace(each, atoms=0 * each.atoms, bonds=0 * each.bonds) for each in structures]

    def base(self, structures: Sequence[Features], per_molecule: float) -> Array:
        """What the networks add to, in eV."""
        return np.array(
            [(not self.direct) * s.energy + per_molecule * s.molecules for s in structures]
        )
