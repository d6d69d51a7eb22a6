"""Relaxes the endpoints."""

from dataclasses import dataclass, replace

import numpy as np

from saddlepath.workflow.identity import same_isomer
from saddlepath.workflow.irc import TIGHT, settle
from saddlepath.workflow.twins import untangle
from saddlepath.workflow.wording import bond_changes
from saddlepath_core.arrays import Array, Mask
from saddlepath_core.errors import ConvergenceError
from saddlepath_core.geometry.alignment import align
from saddlepath_core.geometry.bonds import bond_matrix
from saddlepath_core.geometry.docking import dock, in_contact
from saddlepath_core.geometry.stereo import Stereochemistry
from saddlepath_core.interfaces.optimizer import Optimizer, Start
from saddlepath_core.interfaces.potential import Potential
from saddlepath_core.reaction import Reaction, System
from saddlepath_core.result import StationaryPoint, Status
from saddlepath_core.vibrations import may_be_saddle, measure_vibrations

MAX_FORCE = 0.02  # eV/Å; what "stationary" promises
_AIM = 0.01  # eV/Å; a soft mode can still hold 0.1 kcal/mol at MAX_FORCE
_CONFORMER_AIM = 0.003  # eV/Å; where no bond changes, ends are told apart by geometry
_MAX_STEPS = 400
_ROUNDS = 5
_SIDES = ("reactant", "product")
_SAME_PLACE = 0.1  # Å
_FLAT_ENERGY = 2e-3  # eV; a push that gains less found a flat valley, not a way off a saddle
_PUSH = 0.3  # Å, along an imaginary mode


@dataclass(frozen=True, eq=False)
class Endpoints:
    """The relaxed ends of a reaction, the product laid on the reactant."""

    reaction: Reaction
    reactant: StationaryPoint
    product: StationaryPoint
    notes: tuple[str, ...] = ()

    @property
    def bonds(self) -> Mask:
        """Pairs that are bonded at either end."""
        either: Mask = np.logical_or(*self.reaction.bonds)
        return either


class NoSuchMinimumError(Exception):
    """An endpoint became something else when it was relaxed."""

    def __init__(self, status: Status, reason: str) -> None:
        super().__init__(reason)
        self.status = status


def prepare(reaction: Reaction, potential: Potential, optimizer: Optimizer) -> Endpoints:
    system, bonds = reaction.system, reaction.bonds
    given, notes = reaction.ends, []
    for side, name in enumerate(_SIDES):
        if not in_contact(system.numbers, given[side]):
            given[side] = dock(system.numbers, given[side], given[1 - side])
            notes.append(f"the {name}'s molecules were far apart, and were brought into contact")
    conformers = np.array_equal(*bonds)
    aim = _CONFORMER_AIM if conformers else _AIM
    reactant, product = (_nearest(potential, optimizer, system, frame, aim) for frame in given)

    relaxed = reactant.positions, product.positions
    for side, name in enumerate(_SIDES):
        after = bond_matrix(system.numbers, relaxed[side])
        if not np.array_equal(after, bonds[side]):
            change = bond_changes(system, bonds[side], after)
        elif not Stereochemistry(system.numbers, relaxed[side]).agrees(given[side]):
            change = "changes its stereochemistry"
        else:
            continue
        problem = f"the {name} is no minimum on {potential.level(system)}: when relaxed, it"
        if same_isomer(system.numbers, given[1 - side], relaxed[side]):
            raise NoSuchMinimumError("barrierless", f"{problem} falls into the {_SIDES[1 - side]}")
        raise NoSuchMinimumError("failed", f"{problem} {change}")
    if conformers and np.abs(align(*relaxed) - relaxed[1]).max() < _SAME_PLACE:
        raise NoSuchMinimumError("barrierless", "reactant and product relax into one minimum")
    product = replace(product, positions=align(untangle(system.numbers, *relaxed), relaxed[0]))
    reaction = replace(reaction, reactant=reactant.positions, product=product.positions)
    return Endpoints(reaction, reactant, product, tuple(notes))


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
    best = None
    for _ in range(_ROUNDS):
        if point.max_force >= aim:
            positions = optimizer.minimum(surface, Start(point), aim, _MAX_STEPS).point.positions
            surface = potential.surface(system)
            point = surface.evaluate(positions)
            if point.max_force >= MAX_FORCE:
                continue
        if best is not None and point.energy > best.energy - _FLAT_ENERGY:
            return best
        best = StationaryPoint(point.positions, point.energy, point.max_force)
        # Forces vanish on a saddle too, such as an eclipsed methyl group or a planar amine.
        if not may_be_saddle(surface, point):
            return best
        if not (vibrations := measure_vibrations(surface, point)).imaginary:
            return best
        point = surface.evaluate(point.positions + _PUSH * vibrations.modes[0])
    raise ConvergenceError("an endpoint did not relax to a minimum")
