"""Structures for the contract tests. None has any symmetry, which could hide a fault."""

import numpy as np

from saddlepath_core.arrays import Array
from saddlepath_core.geometry.alignment import align
from saddlepath_core.reaction import Reaction, System


def hydrogen_shift() -> Reaction:
    """Formaldehyde to hydroxycarbene, both a little distorted, and aligned."""
    reactant = np.array([[0, 0, 0], [1.21, 0, 0], [-0.55, 0.95, 0.08], [-0.6, -0.92, 0.03]])
    product = np.array([[0, 0, 0], [1.32, 0, 0], [1.62, 0.91, 0.17], [-0.25, -1.08, -0.04]])
    system = System(np.array([6, 8, 1, 1]))
    return Reaction("hydrogen shift", system, reactant, align(product, reactant))


def rotation(seed: int = 0) -> Array:
    """A proper rotation at random."""
    axes = np.linalg.qr(np.random.default_rng(seed).normal(size=(3, 3))).Q
    proper: Array = axes * np.linalg.det(axes)
    return proper


def moved(positions: Array, seed: int = 0) -> Array:
    """Turned by `rotation(seed)`, and shifted."""
    elsewhere: Array = positions @ rotation(seed) + np.array([1.0, -2.0, 3.0])
    return elsewhere
