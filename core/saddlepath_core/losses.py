"""The MaxFlux functional, whose minimum approaches the minimum-energy path as β grows."""

import numpy as np

from saddlepath_core.arrays import Array


def max_flux(energies: Array, speeds: Array, beta: float) -> tuple[float, Array]:
    """(1/β) log mean(exp(βU) |ẋ|) over samples of one path, and each sample's share of the mean.

    The loss changes by share per unit of a sample's U, and by share / (β |ẋ|) per unit of its |ẋ|.
    """
    top = energies.max()
    terms = np.exp(beta * (energies - top)) * speeds
    return float(top + np.log(terms.mean()) / beta), terms / terms.sum()
