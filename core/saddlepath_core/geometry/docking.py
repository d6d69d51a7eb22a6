"""Brings the molecules of one side into contact."""

import numpy as np

from saddlepath_core.arrays import Array, Indices
from saddlepath_core.geometry.alignment import align
from saddlepath_core.geometry.bonds import bond_matrix, covalent_lengths, distances, molecules

_OUT_OF_CONTACT = 3.2  # Å beyond the covalent length; further out, forces cannot form a complex
_CONTACT = 1.5  # Å beyond the covalent length: about where a weak complex has its minimum
_STEP = 0.1  # Å
_MAX_STEPS = 200


def in_contact(numbers: Indices, positions: Array) -> bool:
    return len(molecules(distances(positions) < covalent_lengths(numbers) + _OUT_OF_CONTACT)) == 1


def dock(numbers: Indices, positions: Array, other: Array) -> Array:
    """The molecules of `positions`, moved rigidly to face the `other` side of the reaction."""
    parts = molecules(bond_matrix(numbers, positions))
    owner, docked = np.empty(len(numbers), int), positions.copy()
    for index, atoms in enumerate(parts):
        owner[atoms] = index
    if in_contact(numbers, other):
        for atoms in parts:
            docked[atoms] = align(positions[atoms], other[atoms])
        return draw_apart(numbers, docked, owner)

    # With nothing to copy, each molecule keeps its bearing and slides in along a bond that forms.
    for index, atoms in enumerate(parts[1:], start=1):
        placed = np.flatnonzero(owner < index)
        closeness = distances(other)[np.ix_(atoms, placed)]
        mine, theirs = np.unravel_index(closeness.argmin(), closeness.shape)
        gap = docked[atoms[mine]] - docked[placed[theirs]]
        docked[atoms] -= gap * (1 - 2 * _CONTACT / np.linalg.norm(gap))
    return draw_apart(numbers, docked, owner)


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
