"""How close the top of a path comes to the transition state."""

import numpy as np

from saddlepath_core.geometry.alignment import rmsd
from saddlepath_core.geometry.bonds import bond_list, bond_matrix, distances
from saddlepath_core.geometry.reacting import mblc
from saddlepath_core.hooks import NoOptions
from saddlepath_core.interfaces.metric import Metric, Pathway, PropertyMetric
from saddlepath_core.reaction import System


class _WithoutOptions:
    def __init__(self, options: NoOptions) -> None:
        pass


class TsEnergy(_WithoutOptions, Metric):
    unit = "eV"

    def measure(self, system: System, prediction: Pathway, reference: Pathway) -> float:
        return abs(prediction.ts_energy - reference.ts_energy)


class TsRmsd(_WithoutOptions, Metric):
    unit = "Å"

    def measure(self, system: System, prediction: Pathway, reference: Pathway) -> float:
        return float(rmsd(prediction.ts, reference.ts))


class ReactingRmsd(_WithoutOptions, Metric):
    """The structures are also aligned on those atoms, so that far substituents do not count."""

    unit = "Å"

    def measure(self, system: System, prediction: Pathway, reference: Pathway) -> float | None:
        before, after = bond_matrix(system.numbers, reference.profile.frames[[0, -1]])
        reacting = np.any(before != after, axis=1)
        if not reacting.any():
            return None
        return float(rmsd(prediction.ts[reacting], reference.ts[reacting]))


class Mblc(_WithoutOptions, Metric):
    unit = "Å"

    def measure(self, system: System, prediction: Pathway, reference: Pathway) -> float | None:
        bonds = bond_matrix(system.numbers, reference.profile.frames[[0, -1]])
        return None if np.array_equal(*bonds) else mblc(prediction.ts, reference.ts, bonds)


class BarrierError(_WithoutOptions, PropertyMetric):
    """Each path's barrier is measured from its own start."""

    unit = "eV"

    def value(self, system: System, pathway: Pathway) -> float:
        return pathway.ts_energy - float(pathway.profile.energies[0])


class Asynchronicity(_WithoutOptions, PropertyMetric):
    """The unsigned difference in length of the two bonds of a cycloaddition or its reverse."""

    unit = "Å"

    def value(self, system: System, pathway: Pathway) -> float | None:
        before, after = bond_matrix(system.numbers, pathway.profile.frames[[0, -1]])
        made, broken = bond_list(after & ~before), bond_list(before & ~after)
        if sorted((len(made), len(broken))) != [0, 2]:
            return None
        first, second = (distances(pathway.ts)[bond] for bond in made + broken)
        return float(abs(first - second))
