"""Lets the molecules of one side meet from afar, to learn whether a barrier keeps them apart."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from saddlepath.workflow.identity import Match, is_isomer, match_reaction
from saddlepath.workflow.prepare import slide
from saddlepath.workflow.restraint import Restrained
from saddlepath_core.arrays import Array, Mask
from saddlepath_core.errors import ConvergenceError
from saddlepath_core.geometry.bonds import covalent_lengths, distances, molecules, owners
from saddlepath_core.geometry.docking import dock
from saddlepath_core.interfaces.optimizer import Optimizer, Start
from saddlepath_core.interfaces.potential import Point, Potential, Surface
from saddlepath_core.reaction import Reaction
from saddlepath_core.result import Profile

_NO_MAXIMUM = 0.005  # eV, or 0.1 kcal/mol; a loosely relaxed complex is uncertain by as much
_FAR = 3.0  # Å beyond the covalent length: twice the gap of a weak complex
_HALF_BONDED = 1.6  # times the covalent length; even a hydrogen bond is seldom shorter
_LEAST_FAR = 1.5  # Å; a scan that can only start closer has not come from afar
_STEP, _LONG_STEP = 0.2, 0.5  # Å
_FORCE = 0.02  # eV/Å; to which each point of the scan is relaxed
_MAX_STEPS = 60
_PULL = 0.15  # eV/Å; where the molecules attract this much, steepest descent takes over


@dataclass(frozen=True, eq=False)
class Approach:
    """Both are None if the molecules turned into something else, or the scan broke off."""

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
    numbers, ends = reaction.system.numbers, reaction.ends
    way: list[Point] = []
    try:
        for point, pull in _scan(reaction, side, potential, optimizer):
            if not is_isomer(numbers, ends[side], point.positions):
                break  # in one jump, which may hide a maximum
            lowest = min([*way, point], key=lambda each: each.energy)
            if point.energy > lowest.energy + _NO_MAXIMUM:
                return Approach(complex=lowest.positions)
            if pull > _PULL:
                return _fall(reaction, side, potential, way, point)
            way.append(point)
    except (ConvergenceError, np.linalg.LinAlgError):
        pass
    return Approach()


def _scan(
    reaction: Reaction, side: int, potential: Potential, optimizer: Optimizer
) -> Iterator[tuple[Point, float]]:
    """Each relaxed point from afar inward, with the force that draws the bond's atoms together."""
    numbers, bonds = reaction.system.numbers, reaction.bonds
    owner = owners(bonds[side])
    forming = bonds[1 - side] & (owner[:, None] != owner)
    if not forming.any():
        return
    positions = dock(numbers, reaction.ends[side], reaction.ends[1 - side])
    covalent = covalent_lengths(numbers)
    gaps = np.where(forming, distances(positions) - covalent, np.inf)
    i, j = np.unravel_index(gaps.argmin(), gaps.shape)
    pair, mover = np.zeros_like(forming), (owner == owner[j])[:, None]
    pair[i, j] = pair[j, i] = True

    gap, surface, begun = _FAR, potential.surface(reaction.system), False
    while gap > 0:
        bond = positions[j] - positions[i]
        start = positions + mover * bond * ((covalent[i, j] + gap) / np.linalg.norm(bond) - 1)
        if (point := _held(surface, optimizer, pair, start)) is not None:
            positions, begun = point.positions, True
            bond = positions[j] - positions[i]
            yield point, float(point.gradient[j] @ bond / np.linalg.norm(bond))
            gap -= _STEP
        elif begun or gap <= _LEAST_FAR:
            return
        else:  # far apart, a radical such as OH wavers between its degenerate states
            gap, surface = gap - _LONG_STEP, potential.surface(reaction.system)


def _held(surface: Surface, optimizer: Optimizer, pair: Mask, positions: Array) -> Point | None:
    held = Restrained(surface, pair, positions)
    try:
        found = optimizer.minimum(held, Start(held.evaluate(positions)), _FORCE, _MAX_STEPS)
        return surface.evaluate(found.point.positions) if found.converged else None
    except ConvergenceError:
        return None


def _fall(
    reaction: Reaction, side: int, potential: Potential, way: Sequence[Point], last: Point
) -> Approach:
    numbers, ends = reaction.system.numbers, reaction.ends
    minimum, descent = slide(potential, reaction.system, last.positions)
    if is_isomer(numbers, ends[side], minimum.positions):
        return Approach(complex=minimum.positions)
    path = Profile.of(way).then(descent) if way else descent
    path = path.reversed() if side else path
    match = match_reaction(numbers, ends, path.frames[[0, -1]])
    if not isinstance(match, Match):
        return Approach()
    path = Profile(match.apply(path.frames), path.energies)
    return Approach(path=path.reversed() if match.backward else path)
