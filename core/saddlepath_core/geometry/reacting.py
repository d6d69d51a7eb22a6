"""How two structures of one reaction differ where it matters."""

import numpy as np

from saddlepath_core.arrays import Array, Mask
from saddlepath_core.geometry.bonds import distances


def mblc(first: Array, second: Array, bonds: Mask) -> float:
    """The maximum bond length change in Å, among the bonds that are made or broken.

    `bonds` is (2, atoms, atoms): those of the reactant and of the product.
    """
    change = np.abs(distances(first) - distances(second))
    return float(change[bonds[0] != bonds[1]].max(initial=0))
