"""Proves that a saddle is the transition state: one imaginary mode, and an IRC to both ends."""

from dataclasses import dataclass, replace

import numpy as np

from saddlepath.workflow.identity import Match, match_reaction
from saddlepath.workflow.irc import NORMAL, Care, descend
from saddlepath.workflow.prepare import Endpoints
from saddlepath.workflow.wording import bond_changes
from saddlepath_core.arrays import Array
from saddlepath_core.errors import ConvergenceError
from saddlepath_core.geometry.alignment import best_rotation
from saddlepath_core.geometry.bonds import bond_matrix
from saddlepath_core.interfaces.potential import ElectronicStructure, Point, Potential, Surface
from saddlepath_core.result import Profile, StationaryPoint
from saddlepath_core.vibrations import Vibrations, measure_vibrations

_FRACTIONAL = 0.05  # electrons; Fermi smearing at 300 K moves this many across a gap of 0.2 eV
_TINY_GAP = 0.5  # eV


@dataclass(frozen=True, eq=False)
class Verdict:
    """What is known of a stationary point."""

    point: Point
    vibrations: Vibrations
    saddle: StationaryPoint
    """The same point for the user. If verified, it is numbered and turned like the reactant."""
    problem: str | None
    """Why this is not the transition state, as a noun phrase; None if it is."""
    irc: Profile | None = None
    care: Care | None = None


def verify(potential: Potential, endpoints: Endpoints, surface: Surface, point: Point) -> Verdict:
    """`point` is stationary, and the last that `surface` has evaluated."""
    diradical = _is_diradical(surface.electronic_structure(), surface.system.multiplicity)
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
    problem = f"a point with {vibrations.imaginary or 'no'} imaginary modes"
    verdict = Verdict(point, vibrations, saddle, problem)
    if vibrations.imaginary != 1:
        return verdict
    return follow_irc(potential, endpoints, verdict, NORMAL)


def follow_irc(potential: Potential, endpoints: Endpoints, verdict: Verdict, care: Care) -> Verdict:
    """Judges a first-order saddle, which has not been verified yet, by where it leads."""
    system, point = endpoints.reaction.system, verdict.point
    hessian, mode = verdict.vibrations.hessian, verdict.vibrations.modes[0]
    try:
        back, forth = (
            descend(potential.surface(system), point, hessian, way * mode, endpoints.bonds, care)
            for way in (-1, 1)
        )
    except ConvergenceError as error:
        return replace(verdict, problem=f"a saddle whose IRC broke off ({error})", care=care)
    points = [*back.points[::-1], point, *forth.points]
    irc = Profile(np.array([p.positions for p in points]), np.array([p.energy for p in points]))
    verdict = replace(verdict, irc=irc, care=care)
    if not (back.relaxed and forth.relaxed):
        return replace(verdict, problem="a saddle whose IRC did not reach a minimum")

    match = match_reaction(system.numbers, endpoints.reaction.ends, irc.frames[[0, -1]])
    if isinstance(match, Match):
        return _as_wanted(verdict, irc, match, endpoints.reactant.positions)
    if match != "bonds":
        return replace(verdict, problem=f"a saddle that joins the right bonds but other {match}")
    ends = bond_matrix(system.numbers, irc.frames[[0, -1]])
    start = endpoints.reaction.bonds[0]
    changes = bond_changes(system, *ends[np.argsort((ends != start).sum(axis=(1, 2)))])
    return replace(verdict, problem=f"a saddle of another reaction, which {changes}")


def _as_wanted(verdict: Verdict, irc: Profile, match: Match, reactant: Array) -> Verdict:
    """Renumbered, mirrored and reversed as the match says, and laid on the reactant."""
    positions = match.apply(verdict.point.positions)
    rotation = best_rotation(positions, reactant)
    shift = reactant.mean(axis=0) - positions.mean(axis=0) @ rotation

    def turn(vectors: Array) -> Array:
        return match.apply(vectors) @ rotation

    def turn_rows(matrix: Array) -> Array:
        return turn(matrix.reshape(len(matrix), -1, 3)).reshape(matrix.shape)

    way = -1 if match.backward else 1
    saddle = replace(
        verdict.saddle,
        positions=positions @ rotation + shift,
        hessian=turn_rows(turn_rows(verdict.vibrations.hessian).T),
        mode=way * turn(verdict.vibrations.modes[0]),
    )
    irc = Profile(turn(irc.frames[::way]) + shift, irc.energies[::way])
    return replace(verdict, saddle=saddle, irc=irc, problem=None)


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
