"""The discrete Fréchet distance (Eiter and Mannila, 1994) between a path and the IRC."""

from abc import abstractmethod
from math import inf

import numpy as np

from saddlepath_core.arrays import Array
from saddlepath_core.geometry.alignment import rmsd
from saddlepath_core.hooks import NoOptions
from saddlepath_core.interfaces.metric import Metric, Pathway
from saddlepath_core.reaction import System
from saddlepath_core.result import Profile

_FRAMES_WITHOUT_IRC = 3
_FINE_STEPS = 400  # about 0.01 eV each on a usual profile


def discrete_frechet(gaps: Array) -> float:
    """The widest gap on the best walk from gaps[0, 0] to gaps[-1, -1] that never steps back."""
    above = [0.0] + [inf] * gaps.shape[1]
    for row in gaps.tolist():
        here = [inf]
        for column, gap in enumerate(row):
            here.append(max(gap, min(above[column], above[column + 1], here[column])))
        above = here
    return above[-1]


class _Frechet(Metric):
    def __init__(self, options: NoOptions) -> None:
        pass

    @abstractmethod
    def _gaps(self, first: Profile, second: Profile) -> Array: ...

    def measure(self, system: System, prediction: Pathway, reference: Pathway) -> float | None:
        if len(reference.profile.frames) <= _FRAMES_WITHOUT_IRC:
            return None
        return discrete_frechet(self._gaps(prediction.profile, reference.profile))


class FrechetEnergy(_Frechet):
    unit = "eV"

    def _gaps(self, first: Profile, second: Profile) -> Array:
        return np.abs(first.energies[:, None] - second.energies)


class FrechetProfile(_Frechet):
    """Frames that lie far apart in energy leave even a perfect path a large discrete distance.

    Here both profiles are straight between their frames, and sampled finely.
    """

    unit = "eV"

    def _gaps(self, first: Profile, second: Profile) -> Array:
        return np.abs(_finely(first.energies)[:, None] - _finely(second.energies))


def _finely(energies: Array) -> Array:
    travelled = np.cumsum(np.abs(np.diff(energies, prepend=energies[0])))
    stops = np.union1d(travelled, np.linspace(0, travelled[-1], _FINE_STEPS))
    resampled: Array = np.interp(stops, travelled, energies)
    return resampled


class FrechetRmsd(_Frechet):
    unit = "Å"

    def _gaps(self, first: Profile, second: Profile) -> Array:
        return rmsd(first.frames[:, None], second.frames[None])
