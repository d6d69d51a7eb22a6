"""Proves that a saddle is the transition state: one imaginary mode, and an IRC to both ends."""

from dataclasses import dataclass, replace

import numpy as np

from saddlepath.workflow.identity import Match, match_reaction
from saddlepath.workflow.irc import NORMAL, TIGHT, descend
from saddlepath.workflow.prepare import Endpoints
from saddlepath.workflow.wording import bond_changes
from saddlepath_core.arrays import Array
from saddlepath_core.geometry.alignment import best_rotation
from saddlepath_core.geometry.bonds import bond_matrix
from saddlepath_core.interfaces.potential import ElectronicStructure, Point, Potential, Surface
from saddlepath_core.result import Profile, StationaryPoint
from saddlepath_core.vibrations import Vibrations, measure_vibrations

_FRACTIONAL = 0.05  # electrons; Fermi smearing at 300 K moves this many across a gap of 0.2 eV
_TINY_GAP = 0.5  # eV


@dataclass(frozen=True, eq=False)
class Verdict:
    saddle: StationaryPoint
    vibrations: Vibrations
    irc: Profile | None
    problem: str | None
    """Why this is not the transition state, as a noun phrase; None if it is."""


def verify(potential: Potential, endpoints: Endpoints, surface: Surface, point: Point) -> Verdict:
    """`point` is stationary, and the only one that `surface` has evaluated."""
    system = endpoints.reaction.system
    diradical = _is_diradical(surface.electronic_structure(), system.multiplicity)
    vibrations = measure_vibrations(surface, point)
    saddle = StationaryPoint(
        point.positions,
        point.energy,
        point.max_force,
        vibrations.hessian,
        vibrations.wavenumbers,
        vibrations.modes[0],
        diradical,
    )
    if vibrations.imaginary != 1:
        problem = f"a point with {vibrations.imaginary or 'no'} imaginary modes"
        return Verdict(saddle, vibrations, None, problem)

    for care in (NORMAL, TIGHT):
        back, forth = (
            descend(
                potential.surface(system), point, vibrations.hessian, mode, endpoints.bonds, care
            )
            for mode in (-vibrations.modes[0], vibrations.modes[0])
        )
        points = [*back.points[::-1], point, *forth.points]
        irc = Profile(np.array([p.positions for p in points]), np.array([p.energy for p in points]))
        match = match_reaction(system.numbers, endpoints.frames, irc.frames[[0, -1]])
        if not (back.relaxed and forth.relaxed):
            match = "unrelaxed"
        if isinstance(match, Match):
            return Verdict(*_as_wanted(saddle, vibrations, irc, match, endpoints), None)
    if match == "bonds":
        ends = bond_matrix(system.numbers, irc.frames[[0, -1]])
        start = bond_matrix(system.numbers, endpoints.reactant.positions)
        ends = ends[np.argsort((ends != start).sum(axis=(1, 2)))]
        problem = f"a saddle of another reaction, which {bond_changes(system, *ends)}"
    elif match == "unrelaxed":
        problem = "a saddle whose IRC did not reach a minimum"
    else:
        problem = f"a saddle whose IRC ends have the right bonds but other {match}"
    return Verdict(saddle, vibrations, irc, problem)


def _as_wanted(
    saddle: StationaryPoint,
    vibrations: Vibrations,
    irc: Profile,
    match: Match,
    endpoints: Endpoints,
) -> tuple[StationaryPoint, Vibrations, Profile]:
    """Renumbered, mirrored and reversed as the match says, and laid on the reactant."""
    reactant = endpoints.reactant.positions
    positions = match.apply(saddle.positions)
    rotation = best_rotation(positions, reactant)
    shift = reactant.mean(axis=0) - positions.mean(axis=0) @ rotation

    def turn(vectors: Array) -> Array:
        return match.apply(vectors) @ rotation

    def turn_rows(matrix: Array) -> Array:
        return turn(matrix.reshape(len(matrix), -1, 3)).reshape(matrix.shape)

    way = -1 if match.backward else 1
    saddle = replace(
        saddle,
        positions=turn(saddle.positions) + shift,
        hessian=turn_rows(turn_rows(vibrations.hessian).T),
        mode=way * turn(vibrations.modes[0]),
    )
    return saddle, vibrations, Profile(turn(irc.frames[::way]) + shift, irc.energies[::way])


def _is_diradical(electrons: ElectronicStructure | None, multiplicity: int) -> bool:
    if electrons is None:
        return False
    occupations = electrons.occupations
    open_shells = np.minimum(occupations, 2 - occupations).sum()
    if open_shells > multiplicity - 1 + 2 * _FRACTIONAL:
        return True
    lumo = round(float(occupations.sum() + multiplicity - 1) / 2)
    gaps = np.diff(electrons.orbital_energies)
    return multiplicity == 1 and bool((gaps[lumo - 1 : lumo] < _TINY_GAP).any())
