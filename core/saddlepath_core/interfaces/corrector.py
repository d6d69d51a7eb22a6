"""Correctors: a high-level energy from a low-level critical point."""

from abc import ABC, abstractmethod
from dataclasses import dataclass

from saddlepath_core.arrays import Array
from saddlepath_core.reaction import System
from saddlepath_core.result import StationaryPoint


@dataclass(frozen=True, eq=False)
class Correction:
    """Energies in eV, one per ensemble member: the spread of a difference gives its uncertainty."""

    level: str
    energies: Array


class Corrector(ABC):
    """Lifts minima and saddles from the level that it was trained on to a higher one."""

    weights_hash: str

    @abstractmethod
    def correct(self, system: System, point: StationaryPoint, level: str) -> Correction:
        """Raises `UnsupportedError`, with the reason, for a point that it cannot vouch for."""
