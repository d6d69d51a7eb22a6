"""The one direction in which a path model sees a reaction."""

import numpy as np

from saddlepath_core.geometry.bonds import distances
from saddlepath_core.reaction import Reaction

_TIE = 1e-6  # a smaller difference in closeness is rounding noise on symmetric endpoints


def runs_backward(reaction: Reaction) -> bool:
    """Whether the product is the more compact end.

    The network only ever sees reactions that open up, so swapping the ends reverses the path
    exactly. Where the ends are mirror images or permutations, the first pair that differs decides.
    """
    gain = (np.exp(-distances(reaction.product)) - np.exp(-distances(reaction.reactant))).ravel()
    return bool(next((value for value in (gain.sum(), *gain) if abs(value) > _TIE), 0) > 0)
