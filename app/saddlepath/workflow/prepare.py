"""Relaxes the endpoints, and the reactant's molecules apart."""

from dataclasses import dataclass, replace

import numpy as np

from saddlepath.workflow.identity import SAME_RMSD, same_isomer
from saddlepath.workflow.irc import TIGHT, settle
from saddlepath.workflow.twins import untangle
from saddlepath.workflow.wording import bond_changes
from saddlepath_core.arrays import Array, Mask
from saddlepath_core.errors import ConvergenceError, SaddlepathError
from saddlepath_core.geometry.alignment import align, rmsd
from saddlepath_core.geometry.bonds import bond_matrix, distances, molecules
from saddlepath_core.interfaces.optimizer import Optimizer, Start
from saddlepath_core.interfaces.potential import Potential
from saddlepath_core.reaction import Reaction, System
from saddlepath_core.result import Molecule, StationaryPoint, Status
from saddlepath_core.vibrations import measure_vibrations

MAX_FORCE = 0.02  # eV/Å; what "stationary" promises
_AIM = 0.01  # eV/Å; a soft mode can still hold 0.1 kcal/mol at MAX_FORCE
_CONFORMER_AIM = 0.003  # eV/Å; where no bond changes, ends are told apart by geometry
_MAX_STEPS = 400
_ROUNDS = 5
_SYMMETRY_TOLERANCE = 0.02  # Å
_PUSH = 0.3  # Å, along an imaginary mode
_WHOLE_CHARGE = 0.3  # a molecule's partial charges must sum to within this of a whole number


@dataclass(frozen=True, eq=False)
class Endpoints:
    """The relaxed ends of a reaction, the product laid on the reactant."""

    reaction: Reaction
    reactant: StationaryPoint
    product: StationaryPoint

    @property
    def frames(self) -> Array:
        return np.stack([self.reactant.positions, self.product.positions])

    @property
    def bonds(self) -> Mask:
        """Pairs that are bonded at either end."""
        either: Mask = np.logical_or(*bond_matrix(self.reaction.system.numbers, self.frames))
        return either


class NoSuchMinimumError(Exception):
    """An endpoint became something else when it was relaxed."""

    def __init__(self, status: Status, reason: str) -> None:
        super().__init__(reason)
        self.status = status


def prepare(reaction: Reaction, potential: Potential, optimizer: Optimizer) -> Endpoints:
    system = reaction.system
    given = np.stack([reaction.reactant, reaction.product])
    bonds = bond_matrix(system.numbers, given)
    conformers = np.array_equal(*bonds)
    aim = _CONFORMER_AIM if conformers else _AIM
    reactant, product = (_nearest(potential, optimizer, system, frame, aim) for frame in given)

    names, relaxed = ("reactant", "product"), (reactant.positions, product.positions)
    for side, other in ((0, 1), (1, 0)):
        after = bond_matrix(system.numbers, relaxed[side])
        if np.array_equal(after, bonds[side]):
            continue
        problem = f"the {names[side]} is no minimum on {potential.level(system)}: when relaxed,"
        if not conformers and same_isomer(system.numbers, given[other], relaxed[side]):
            raise NoSuchMinimumError("barrierless", f"{problem} it falls into the {names[other]}")
        raise NoSuchMinimumError(
            "failed", f"{problem} it {bond_changes(system, bonds[side], after)}"
        )
    if conformers and rmsd(*relaxed) < SAME_RMSD / 3:
        raise NoSuchMinimumError("barrierless", "reactant and product relax into one minimum")
    product = replace(product, positions=align(untangle(system.numbers, *relaxed), relaxed[0]))
    reaction = replace(reaction, reactant=reactant.positions, product=product.positions)
    return Endpoints(reaction, reactant, product)


def _nearest(
    potential: Potential, optimizer: Optimizer, system: System, positions: Array, aim: float
) -> StationaryPoint:
    """As `relax`, but a change of bonds is believed only if steepest descent makes it too."""
    minimum = relax(potential, optimizer, system, positions, aim)
    if np.array_equal(*bond_matrix(system.numbers, np.stack([positions, minimum.positions]))):
        return minimum
    surface = potential.surface(system)
    valley = settle(surface, surface.evaluate(positions), replace(TIGHT, end_force=aim / 2))
    return relax(potential, optimizer, system, valley.end.positions, aim)


def relax(
    potential: Potential, optimizer: Optimizer, system: System, positions: Array, aim: float = _AIM
) -> StationaryPoint:
    """The nearest minimum, with its energy from a cold start. `aim` is a force in eV/Å."""
    surface = potential.surface(system)
    point = surface.evaluate(positions)
    for _ in range(_ROUNDS):
        if point.max_force >= aim:
            positions = optimizer.minimum(surface, Start(point), aim, _MAX_STEPS).point.positions
            surface = potential.surface(system)
            point = surface.evaluate(positions)
            if point.max_force >= MAX_FORCE:
                continue
        # Forces keep a symmetry, so they can hold a symmetric structure on a saddle.
        if _is_symmetric(point.positions):
            vibrations = measure_vibrations(surface, point)
            if vibrations.imaginary:
                point = surface.evaluate(point.positions + _PUSH * vibrations.modes[0])
                continue
        return StationaryPoint(point.positions, point.energy, point.max_force)
    raise ConvergenceError("an endpoint did not relax to a minimum")


def separate(
    endpoints: Endpoints, potential: Potential, optimizer: Optimizer
) -> tuple[Molecule, ...]:
    """The reactant's molecules, each relaxed alone. None, unless all are beyond doubt."""
    system, positions = endpoints.reaction.system, endpoints.reactant.positions
    bonds = bond_matrix(system.numbers, positions)
    parts = molecules(bonds)
    if len(parts) == 1:
        return (Molecule(parts[0], system, endpoints.reactant),)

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
        try:
            potential.check(alone)
            minimum = relax(potential, optimizer, alone, positions[atoms])
        except SaddlepathError:
            return ()
        if (bond_matrix(alone.numbers, minimum.positions) != bonds[np.ix_(atoms, atoms)]).any():
            return ()
        found.append(Molecule(atoms, alone, minimum))
    return tuple(found)


def _is_symmetric(positions: Array) -> bool:
    """Whether the structure is planar, or two atoms have the same distances to the rest."""
    if len(positions) < 3:
        return False
    thickness = np.linalg.svd(positions - positions.mean(axis=0), compute_uv=False)[-1]
    profiles = np.sort(distances(positions), axis=1)
    alike = np.abs(profiles[:, None] - profiles).max(axis=2) < _SYMMETRY_TOLERANCE
    return bool(thickness < 2 * _SYMMETRY_TOLERANCE or alike.sum() > len(positions))
