"""Lets the molecules of one side meet from afar, to learn whether a barrier keeps them apart."""

from dataclasses import dataclass

import numpy as np

from saddlepath.workflow.identity import Match, is_isomer, match_reaction
from saddlepath.workflow.prepare import slide
from saddlepath.workflow.restraint import Restrained
from saddlepath_core.arrays import Array
from saddlepath_core.geometry.bonds import covalent_lengths, distances, molecules
from saddlepath_core.geometry.docking import dock
from saddlepath_core.interfaces.optimizer import Optimizer, Start
from saddlepath_core.interfaces.potential import Point, Potential
from saddlepath_core.reaction import Reaction
from saddlepath_core.result import Profile

NO_MAXIMUM = 0.005  # eV, or 0.1 kcal/mol; a loosely relaxed complex is uncertain by as much
_FAR = 3.0  # Å beyond the covalent length: twice the gap of a weak complex
_HALF_BONDED = 1.6  # times the covalent length; even a hydrogen bond is seldom shorter
_STEP = 0.2  # Å
_FORCE = 0.02  # eV/Å; to which each point of the scan is relaxed
_MAX_STEPS = 60
_PULL = 0.15  # eV/Å; where the molecules attract this much, steepest descent takes over


@dataclass(frozen=True, eq=False)
class Approach:
    """Both are None if the molecules turned into something else."""

    path: Profile | None = None
    """From reactant to product, if the molecules became the other side with no maximum."""
    complex: Array | None = None
    """The lowest point before the energy rose."""


def half_bonded(reaction: Reaction, side: int) -> bool:
    """Whether the side's molecules are so close that it is a distorted molecule, not a complex."""
    stretch = distances(reaction.ends[side]) / covalent_lengths(reaction.system.numbers)
    return len(molecules(stretch < _HALF_BONDED)) < len(molecules(reaction.bonds[side]))


def approach(reaction: Reaction, side: int, potential: Potential, optimizer: Optimizer) -> Approach:
    """A relaxed scan of one bond that forms between molecules, and then steepest descent."""
    system, bonds, ends = reaction.system, reaction.bonds, reaction.ends
    numbers = system.numbers
    parts = molecules(bonds[side])
    owner = np.array([next(k for k, p in enumerate(parts) if i in p) for i in range(len(numbers))])
    forming = bonds[1 - side] & (owner[:, None] != owner)
    if not forming.any():
        return Approach()
    positions = dock(numbers, ends[side], ends[1 - side])
    stretch = np.where(forming, distances(positions) - covalent_lengths(numbers), np.inf)
    i, j = np.unravel_index(stretch.argmin(), stretch.shape)
    pair, mover = np.zeros_like(forming), (owner == owner[j])[:, None]
    pair[i, j] = pair[j, i] = True

    surface = potential.surface(system)
    way: list[Point] = []
    length = covalent_lengths(numbers)[i, j] + _FAR
    while True:
        bond = positions[j] - positions[i]
        positions = positions + mover * bond * (length / np.linalg.norm(bond) - 1)
        held = Restrained(surface, pair, positions)
        found = optimizer.minimum(held, Start(held.evaluate(positions)), _FORCE, _MAX_STEPS)
        point = surface.evaluate(positions := found.point.positions)
        if not is_isomer(numbers, ends[side], positions):
            return Approach()  # in one jump, which may hide a maximum
        way.append(point)
        lowest = min(way, key=lambda each: each.energy)
        if point.energy > lowest.energy + NO_MAXIMUM:
            return Approach(complex=lowest.positions)
        if not found.converged:
            return Approach()
        bond = positions[j] - positions[i]
        if point.gradient[j] @ bond > _PULL * np.linalg.norm(bond):
            break
        length -= _STEP

    minimum, descent = slide(potential, system, positions)
    if is_isomer(numbers, ends[side], minimum.positions):
        return Approach(complex=minimum.positions)
    path = Profile.of(way[:-1]).then(descent) if way[:-1] else descent
    path = path.reversed() if side else path
    match = match_reaction(numbers, ends, path.frames[[0, -1]])
    if not isinstance(match, Match):
        return Approach()
    path = Profile(match.apply(path.frames), path.energies)
    return Approach(path=path.reversed() if match.backward else path)
