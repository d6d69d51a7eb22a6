"""What the network should say for a reaction whose IRC is known."""

import numpy as np
from scipy.interpolate import pchip_interpolate

from saddlepath_core.arrays import Array, Indices
from saddlepath_core.geometry.alignment import rmsd
from saddlepath_core.geometry.scaled_distances import scaled_distance
from saddlepath_core.reaction import Reaction
from saddlepath_plugins.path_models.pairnet.encoding import encode, pair_lengths
from saddlepath_plugins.path_models.pairnet.network import KNOTS

_SOFT_WEIGHT = 0.04  # per Å; gives slow turns, which change no bond, a share of the knots
_SAME_FRAME = 2e-3  # in arc length


def knot_lengths(reaction: Reaction, ts: Array, irc: Array) -> Array:
    """(pairs, knots): distances at even steps of arc length on either side of the TS."""
    numbers = reaction.system.numbers
    top = int(rmsd(irc, ts).argmin())
    uphill = _side(numbers, np.array([ts, *irc[:top][::-1], reaction.reactant]))
    downhill = _side(numbers, np.array([ts, *irc[top + 1 :], reaction.product]))
    return np.concatenate([uphill[:, :0:-1], downhill], axis=1).astype(np.float32)


def _side(numbers: Indices, frames: Array) -> Array:
    """From the TS, which is the first frame, to the last knot before the endpoint."""
    lengths = pair_lengths(numbers, frames)
    scaled, _ = scaled_distance(lengths, encode(numbers, frames[:1]).covalent[0])
    steps = np.linalg.norm(np.diff(scaled - _SOFT_WEIGHT * lengths), axis=0)
    arc = np.concatenate([[0], np.cumsum(np.maximum(steps, _SAME_FRAME))])
    knots = np.linspace(0, arc[-1], KNOTS // 2 + 2)[:-1]
    found: Array = pchip_interpolate(arc, lengths, knots, axis=1)
    return found
