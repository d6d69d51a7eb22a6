"""The Hessian at the transition state, as the network states it.

In whitened coordinates, let e be the unit vector along which a pair's distance grows fastest. Then

    H = 1 + Σ_pairs a e eᵀ + Σ_r ± u_r u_rᵀ,   u_r = Σ_pairs c_r e,

and the network gives each pair its a and c_r. Training needs only a few products with H.
"""

import numpy as np

from saddlepath_core.arrays import Array
from saddlepath_core.geometry.internals import Internals
from saddlepath_core.local_model import Frame
from saddlepath_core.reaction import Reaction
from saddlepath_plugins.networks.backend import Tensor
from saddlepath_plugins.path_models.pairnet.network import SOFTENING, pair_indices


def pair_directions(reaction: Reaction, ts: Array) -> tuple[Frame, Array]:
    """The whitened basis at `ts`, and each pair's e as a row; zero on the diagonal."""
    numbers = reaction.system.numbers
    frame = Frame(Internals(numbers, ts, np.logical_or(*reaction.bonds)), ts)
    rows, columns, _ = pair_indices(len(numbers))
    by_atom = frame.to_cartesian.reshape(len(numbers), 3, -1)
    directions = ((ts[rows] - ts[columns])[:, None] @ (by_atom[rows] - by_atom[columns]))[:, 0]
    return frame, directions / (np.linalg.norm(directions, axis=1, keepdims=True) + 1e-12)


def correction(coefficients: Tensor, left: Tensor, right: Tensor) -> Tensor:
    """H − 1 between two sets of vectors, given as their products with each pair's e."""
    springs, couplings = coefficients[..., :1], coefficients[..., 1:]
    first, second = left.mT @ couplings, right.mT @ couplings
    soften = first[..., :SOFTENING] @ second[..., :SOFTENING].mT
    stiffen = first[..., SOFTENING:] @ second[..., SOFTENING:].mT
    return left.mT @ (springs * right) + stiffen - soften
