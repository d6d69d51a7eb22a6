"""Rotational symmetry numbers."""

import numpy as np

from saddlepath_core.arrays import Array, Indices
from saddlepath_core.geometry.alignment import best_rotation, rigid_motions

_TOLERANCE = 0.12  # Å; a methyl group at our force threshold may be turned a few degrees


def is_linear(positions: Array, masses: Array) -> bool:
    """As the normal modes see it, so that rotations and vibrations add up to 3N − 3."""
    return bool(rigid_motions(positions, masses).shape[1] == 5)


def symmetry_number(numbers: Indices, positions: Array) -> int:
    """How many proper rotations map the structure onto itself."""
    centred = positions - numbers @ positions / numbers.sum()
    radii = np.linalg.norm(centred, axis=1)
    far = radii.argmax()
    off_axis = np.linalg.norm(np.cross(centred, centred[far]), axis=1)
    wide = off_axis.argmax()
    alike = numbers[:, None] == numbers

    def images(atom: np.intp) -> Indices:
        return np.flatnonzero(alike[atom] & (np.abs(radii - radii[atom]) < _TOLERANCE))

    # A rotation is fixed by where it takes two atoms that are not in line with the centre.
    anchors = np.array([centred[far], centred[wide], np.zeros(3)])
    orders = set()
    for first in images(far):
        for second in images(wide):
            moved = np.array([centred[first], centred[second], np.zeros(3)])
            turned = centred @ best_rotation(anchors, moved)
            gaps = np.where(alike, np.linalg.norm(turned[:, None] - centred, axis=2), np.inf)
            order = gaps.argmin(axis=1)
            misfit = centred @ best_rotation(centred, centred[order]) - centred[order]
            if np.linalg.norm(misfit, axis=1).max() < _TOLERANCE:
                orders.add(tuple(order))
    return max(len(orders), 1)
