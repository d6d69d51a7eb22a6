"""The molecules of one side apart, from which separated barriers are measured."""

import numpy as np

from saddlepath.workflow.prepare import relax
from saddlepath_core.errors import SaddlepathError
from saddlepath_core.geometry.bonds import bond_matrix, molecules
from saddlepath_core.interfaces.optimizer import Optimizer
from saddlepath_core.interfaces.potential import Potential
from saddlepath_core.reaction import System
from saddlepath_core.result import Molecule, StationaryPoint
from saddlepath_core.spin import spin_doubt

_WHOLE_CHARGE = 0.3  # a molecule's partial charges must sum to within this of a whole number


def separate(
    system: System, side: StationaryPoint, potential: Potential, optimizer: Optimizer
) -> tuple[Molecule, ...]:
    """The molecules of a relaxed side, each relaxed alone. None, unless all are beyond doubt."""
    positions = side.positions
    bonds = bond_matrix(system.numbers, positions)
    parts = molecules(bonds)
    if len(parts) == 1:
        return (Molecule(parts[0], system, side),)

    surface = potential.surface(system)
    surface.evaluate(positions)
    if (electrons := surface.electronic_structure()) is None:
        return ()
    partial = np.array([electrons.charges[atoms].sum() for atoms in parts])
    charges = np.rint(partial).astype(int)
    unpaired = (np.array([system.numbers[atoms].sum() for atoms in parts]) - charges) % 2
    if (
        np.abs(partial - charges).max() > _WHOLE_CHARGE
        or charges.sum() != system.charge
        or unpaired.sum() < system.multiplicity - 1
    ):
        return ()

    found = []
    for atoms, charge, odd in zip(parts, charges.tolist(), unpaired.tolist(), strict=True):
        alone = System(system.numbers[atoms], charge, 1 + odd, system.solvent)
        # Beside a radical, a triplet such as O₂ adds up to the same spin as a singlet.
        if unpaired.any() and spin_doubt(alone.numbers, positions[atoms]):
            return ()
        try:
            potential.check(alone)
            minimum = relax(potential, optimizer, alone, positions[atoms])
        except SaddlepathError:
            return ()
        if (bond_matrix(alone.numbers, minimum.positions) != bonds[np.ix_(atoms, atoms)]).any():
            return ()
        found.append(Molecule(atoms, alone, minimum))
    return tuple(found)
