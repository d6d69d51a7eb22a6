"""Numbers and places the molecules of one side, using the reaction's transition state."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import combinations

import numpy as np
from ase import Atoms

from saddlepath_core.arrays import Array, Indices
from saddlepath_core.geometry.alignment import align
from saddlepath_core.geometry.bonds import bond_matrix, covalent_lengths, distances
from saddlepath_core.geometry.docking import draw_apart

_BEAM = 100  # partial numberings kept
# A moved bond costs about 1. An inverted corner costs far less, and a turned torsion less again.
_MIRROR_COST = 0.03
_TORSION_COST = 0.002  # per Å² of a distance across a torsion
_TORSION_SPAN = 4.0  # Å
_USUAL_STRETCH = 1.1  # times the covalent length
_LATER = 1e3  # Å; a handicap larger than any molecule


def place_on(molecules: Sequence[Atoms], ts: Atoms) -> Array:
    """Positions in the atom order of `ts`: each molecule laid on its part, then drawn apart."""
    side = sum(molecules, Atoms())
    owner = np.repeat(np.arange(len(molecules)), [len(molecule) for molecule in molecules])
    order = _outward(side, owner)
    side, owner = side[order], owner[order]
    numbering = _numbering(side, owner, ts)

    positions = np.empty((len(ts), 3))
    for index in range(len(molecules)):
        part = owner == index
        positions[part] = align(side.positions[part], ts.positions[numbering[part]])
    return draw_apart(side.numbers, positions, owner)[numbering.argsort()]


def _separations(side: Atoms, owner: Indices) -> Array:
    return np.where(owner[:, None] == owner, distances(side.positions), _LATER)


def _outward(side: Atoms, owner: Indices) -> list[int]:
    """Heavy atoms first, each as near as can be to an earlier one, so that errors show early."""
    gaps = _separations(side, owner) + 2 * _LATER * (side.numbers == 1)
    order = [int(side.numbers.argmax())]
    while len(order) < len(side):
        nearest = gaps[order].min(axis=0)
        nearest[order] = np.inf
        order.append(int(nearest.argmin()))
    return order


def _closeness(numbers: Indices, separations: Array) -> Array:
    """1 for a bond of any usual length, and falling quickly beyond."""
    stretch = separations / covalent_lengths(numbers) - _USUAL_STRETCH
    closeness: Array = np.exp(-3 * stretch.clip(min=0))
    return closeness


def _corners(side: Atoms, owner: Indices) -> dict[int, list[list[int]]]:
    """A tetrahedral atom with three of its neighbours, under the last of them to be numbered."""
    bonds = bond_matrix(side.numbers, side.positions) & (owner[:, None] == owner)
    corners = defaultdict(list)
    for centre in np.flatnonzero(bonds.sum(axis=1) == 4).tolist():
        for tips in combinations(np.flatnonzero(bonds[centre]).tolist(), 3):
            corners[max(centre, *tips)].append([centre, *tips])
    return corners


def _right_handed(corners: Array) -> Array:
    right: Array = np.linalg.det(corners[..., 1:, :] - corners[..., :1, :]) > 0
    return right


def _numbering(side: Atoms, owner: Indices, ts: Atoms) -> Indices:
    """A beam search for the atom of the TS that each of the side's atoms becomes."""
    lengths, ts_lengths = _separations(side, owner), distances(ts.positions)
    wanted, actual = _closeness(side.numbers, lengths), _closeness(ts.numbers, ts_lengths)
    corners = _corners(side, owner)

    beam, costs = np.zeros((1, 0), dtype=int), np.zeros(1)
    for atom, number in enumerate(side.numbers):
        choices = np.flatnonzero(ts.numbers == number)
        choice, parent = np.nonzero((beam != choices[:, None, None]).all(axis=-1))
        beam = np.column_stack([beam[parent], choices[choice]])
        misfit = actual[beam[:, -1:], beam[:, :-1]] - wanted[atom, :atom]
        near = np.flatnonzero(lengths[atom, :atom] < _TORSION_SPAN)
        twist = (ts_lengths[beam[:, -1:], beam[:, near]] - lengths[atom, near]).clip(-1, 1)
        costs = costs[parent] + (misfit**2).sum(axis=1) + _TORSION_COST * (twist**2).sum(axis=1)
        best = costs.argsort(kind="stable")[: 3 * _BEAM]
        beam, costs = beam[best], costs[best]
        for corner in corners[atom]:
            right = _right_handed(side.positions[corner])
            costs += _MIRROR_COST * (_right_handed(ts.positions[beam[:, corner]]) != right)
        best = costs.argsort(kind="stable")[:_BEAM]
        beam, costs = beam[best], costs[best]
    numbering: Indices = beam[0]
    return numbering
