"""Metrics: a number from a predicted path and a reference."""

from abc import ABC, abstractmethod
from dataclasses import dataclass

from saddlepath_core.arrays import Array
from saddlepath_core.reaction import System
from saddlepath_core.result import Profile


@dataclass(frozen=True, eq=False)
class Pathway:
    """A path from reactant to product, with its transition state.

    A prediction's transition state is its highest image. A reference without an IRC has three
    frames: reactant, transition state and product.
    """

    profile: Profile
    ts: Array
    ts_energy: float

    @classmethod
    def from_profile(cls, profile: Profile) -> "Pathway":
        top = int(profile.energies.argmax())
        return cls(profile, profile.frames[top], float(profile.energies[top]))


class Metric(ABC):
    """An error: zero for a perfect prediction, and the same however either path is turned."""

    unit: str

    @abstractmethod
    def measure(self, system: System, prediction: Pathway, reference: Pathway) -> float | None:
        """None where the metric has no meaning for this reaction."""


class PropertyMetric(Metric):
    """The error in a property of one path. `evaluate` also reports how the two correlate."""

    @abstractmethod
    def value(self, system: System, pathway: Pathway) -> float | None: ...

    def measure(self, system: System, prediction: Pathway, reference: Pathway) -> float | None:
        predicted, true = self.value(system, prediction), self.value(system, reference)
        return None if predicted is None or true is None else abs(predicted - true)
