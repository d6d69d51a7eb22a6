"""Brings the molecules of one side into contact."""

from collections.abc import Sequence

import numpy as np

from saddlepath_core.arrays import Array, Indices
from saddlepath_core.geometry.alignment import align
from saddlepath_core.geometry.bonds import (
    IS_METAL,
    bond_matrix,
    covalent_lengths,
    distances,
    molecules,
    owners,
)

_OUT_OF_CONTACT = 3.2  # Å beyond the covalent length; further out, forces cannot form a complex
_CONTACT = 1.5  # Å beyond the covalent length: about where a weak complex has its minimum
_STEP = 0.1  # Å
_MAX_STEPS = 200
_POSES = 16


def in_contact(numbers: Indices, positions: Array) -> bool:
    return len(molecules(distances(positions) < covalent_lengths(numbers) + _OUT_OF_CONTACT)) == 1


def dock(numbers: Indices, positions: Array, other: Array) -> Array:
    """The molecules of `positions`, moved rigidly to face the `other` side of the reaction."""
    bonds = bond_matrix(numbers, positions)
    if in_contact(numbers, other):
        docked = _rigid(positions, molecules(bonds), other)
    else:
        docked = _face(numbers, positions, other)
    return draw_apart(numbers, docked, owners(bonds))


def _rigid(positions: Array, parts: Sequence[Indices], target: Array) -> Array:
    """Each part laid on its atoms in `target`, which may have leading axes."""
    moved = np.empty_like(target)
    for atoms in parts:
        moved[..., atoms, :] = align(positions[atoms], target[..., atoms, :])
    return moved


def _face(numbers: Indices, positions: Array, other: Array) -> Array:
    """With no complex to copy, each bond that forms pulls the molecules into its own shape."""
    bonds = bond_matrix(numbers, positions)
    parts, owner = molecules(bonds), owners(bonds)
    across = owner[:, None] != owner
    forming = np.argwhere(np.triu(bond_matrix(numbers, other) & across)).tolist()
    shapes = [_shape(numbers, np.stack([positions, other]), i, j) for i, j in forming]
    contact = np.where(across, covalent_lengths(numbers) + _CONTACT, 0)

    def pulls(poses: Array) -> Array:
        lengths = distances(poses) + 1e-9
        overlap = (contact - lengths).clip(min=0) / lengths
        pull: Array = (overlap.sum(axis=2)[..., None] * poses - overlap @ poses) / 2
        for atoms, shape in shapes:
            pull[:, atoms] += align(shape, poses[:, atoms]) - poses[:, atoms]
        return pull

    # Laid on noise, each molecule is turned at random. A spectator ends up just touching.
    noise = np.random.default_rng(0).normal(size=(_POSES, *positions.shape))
    poses = _rigid(positions, parts, noise)
    for _ in range(_MAX_STEPS):
        poses = _rigid(positions, parts, poses + pulls(poses).clip(-1, 1))
    best: Array = poses[np.square(pulls(poses)).sum(axis=(1, 2)).argmin()]
    return best


def _shape(numbers: Indices, ends: Array, i: int, j: int) -> tuple[list[int], Array]:
    """The atoms about a forming bond, as in the product but with that bond long."""
    before, after = bond_matrix(numbers, ends)
    owner, product = owners(before), ends[1]
    axis = (product[j] - product[i]) / np.linalg.norm(product[j] - product[i])
    places = {}
    for atom, partner, outward in ((i, j, -axis), (j, i, axis)):
        shift = outward * _CONTACT / 2
        places[atom] = product[atom] + shift
        # A saturated or terminal atom is attacked from behind, unless a ring of bonds shifts.
        leaving = np.flatnonzero(before[atom] & ~after[atom])
        is_free = len(leaving) == 1 and not after[leaving[0], owner == owner[partner]].any()
        if is_free and before[atom].sum() in (1, 4) and not IS_METAL[numbers[atom]]:
            length = np.linalg.norm(ends[0, leaving[0]] - ends[0, atom])
            places[leaving[0]] = places[atom] + length * outward
        else:
            kept = np.flatnonzero(before[atom] & after[atom]).tolist()
            places |= {k: product[k] + shift for k in kept}
    return list(places), np.array(list(places.values()))


def draw_apart(numbers: Indices, positions: Array, owner: Indices) -> Array:
    """Moves each molecule away from its closest contacts until none is too close."""
    across = owner[:, None] != owner
    for _ in range(_MAX_STEPS):
        lengths = distances(positions)
        overlap = np.where(across, covalent_lengths(numbers) + _CONTACT - lengths, 0).clip(min=0)
        if not overlap.any():
            break
        pushes = (overlap / (lengths + 1e-9))[..., None] * (positions[:, None] - positions)
        push = (~across) @ pushes.sum(axis=1)
        positions = positions + _STEP * push / (np.linalg.norm(push, axis=1).max() + 1e-12)
    return positions
