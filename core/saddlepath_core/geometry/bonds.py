"""Bonds from distances."""

import numpy as np
from ase.data import covalent_radii

from saddlepath_core.arrays import Array, Indices, Mask

BOND_TOLERANCE = 1.25  # times the summed covalent radii
HYDROGEN_PAIR_CUTOFF = 1.0  # Å; the rule above would break H2 at 0.78 Å, barely past its length


def distances(positions: Array) -> Array:
    """(..., atoms, atoms) from (..., atoms, 3)."""
    offsets = positions[..., :, None, :] - positions[..., None, :, :]
    lengths: Array = np.sqrt(np.einsum("...k,...k->...", offsets, offsets))
    return lengths


def covalent_lengths(numbers: Indices) -> Array:
    """(atoms, atoms): the summed covalent radii."""
    radii: Array = covalent_radii[numbers]
    return radii[:, None] + radii


def bond_cutoffs(numbers: Indices) -> Array:
    """(atoms, atoms): the distance under which a pair is bonded; zero on the diagonal."""
    cutoffs = BOND_TOLERANCE * covalent_lengths(numbers)
    cutoffs[np.outer(numbers == 1, numbers == 1)] = HYDROGEN_PAIR_CUTOFF
    np.fill_diagonal(cutoffs, 0.0)
    return cutoffs


def bond_matrix(numbers: Indices, positions: Array) -> Mask:
    """(..., atoms, atoms): which pairs are bonded."""
    return distances(positions) < bond_cutoffs(numbers)


def bond_list(bonds: Mask) -> tuple[tuple[int, int], ...]:
    """Each bonded pair once, the lower index first."""
    return tuple((i, j) for i, j in np.argwhere(np.triu(bonds)).tolist())


def molecules(bonds: Mask) -> list[Indices]:
    """The atoms of each connected molecule, in order of their first atom."""
    reach = (bonds | np.eye(len(bonds), dtype=bool)).astype(np.float32)
    for _ in range(len(bonds).bit_length()):
        reach = np.minimum(reach @ reach, 1)
    first_atom = reach.argmax(axis=1)
    return [np.flatnonzero(first_atom == atom) for atom in sorted(set(first_atom.tolist()))]
