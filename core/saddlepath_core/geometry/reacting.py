"""The geometry of the bonds that a reaction makes and breaks."""

import numpy as np

from saddlepath_core.arrays import Array, Mask
from saddlepath_core.geometry.bonds import distances


def bond_pull(positions: Array, before: Mask, after: Mask) -> Array:
    """A unit pull along each changing bond: apart if it breaks, and together if it forms."""
    pulls = (before.astype(float) - after) / (distances(positions) + np.eye(len(positions)))
    pull: Array = np.einsum("ij,ijk->ik", pulls, positions[:, None] - positions)
    return pull


def mblc(first: Array, second: Array, bonds: Mask) -> float:
    """The maximum bond length change in Å, among the bonds that are made or broken.

    `bonds` is (2, atoms, atoms): those of the reactant and of the product.
    """
    change = np.abs(distances(first) - distances(second))
    return float(change[bonds[0] != bonds[1]].max(initial=0))
