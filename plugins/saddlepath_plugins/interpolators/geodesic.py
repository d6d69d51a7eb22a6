"""Geodesic interpolation (Zhu, Thompson and Martínez, J. Chem. Phys. 150, 164103, 2019)."""

from functools import partial

import numpy as np

from saddlepath_core.arrays import Array
from saddlepath_core.geometry.bonds import covalent_lengths
from saddlepath_core.geometry.scaled_distances import scaled_distance
from saddlepath_core.geometry.spline import SplinePath
from saddlepath_core.interfaces.path import Interpolator, ReactionPath
from saddlepath_core.reaction import Reaction
from saddlepath_plugins.interpolators.chain import Linearised, Pairs, outer, pairs_of, relax_chain
from saddlepath_plugins.interpolators.nudge import bowed_line
from saddlepath_plugins.interpolators.options import ChainOptions

_FRICTION = 1e-3
_COARSE_SEGMENTS = 4  # most of the travel is done on a chain that is cheap to solve
_COARSE_TOLERANCE = 1e-2
_TOLERANCE = 5e-3


class Geodesic(Interpolator):
    """Minimises the summed squared steps in scaled distances, which also spaces them evenly."""

    def __init__(self, options: ChainOptions) -> None:
        self._segments = options.segments

    def path(self, reaction: Reaction, variant: int = 0) -> ReactionPath:
        coarse = SplinePath(coarse_geodesic(reaction, variant))
        frames = coarse.positions(np.linspace(0, 1, self._segments + 1))
        return SplinePath(_shorten(reaction, frames, _TOLERANCE))


def coarse_geodesic(reaction: Reaction, variant: int) -> Array:
    """Five frames. The shipped path model was trained on them, so they must not change."""
    return _shorten(reaction, bowed_line(reaction, _COARSE_SEGMENTS, variant), _COARSE_TOLERANCE)


def _shorten(reaction: Reaction, frames: Array, tolerance: float) -> Array:
    pairs = pairs_of(len(reaction.reactant))
    linearise = partial(_steps, pairs, pairs.of(covalent_lengths(reaction.system.numbers)))
    return relax_chain(frames, linearise, _FRICTION, tolerance)


def _steps(pairs: Pairs, covalent: Array, frames: Array) -> Linearised:
    """Each segment is measured through its midpoint, so that atoms cannot jump past each other."""
    points = np.empty((2 * len(frames) - 1, *frames.shape[1:]), np.float32)
    points[::2] = frames
    points[1::2] = (frames[:-1] + frames[1:]) / 2
    lengths, units = pairs.measure(points)
    scaled, slopes = scaled_distance(lengths, covalent)
    steps = (scaled[1:] - scaled[:-1])[:, None]
    to_middle, from_middle = steps[::2], steps[1::2]

    # A segment's two steps, derived by its first frame (start, -half) and its last (half, end).
    derivatives = units * slopes[:, None]
    half = derivatives[1::2] / 2
    start = half - derivatives[:-1:2]
    end = derivatives[2::2] - half
    by_first = start * to_middle - half * from_middle
    by_last = half * to_middle + end * from_middle
    shared = outer(half, half)
    diagonal = outer(start[1:], start[1:]) + shared[1:] + shared[:-1] + outer(end[:-1], end[:-1])
    coupling = outer(half[1:-1], start[1:-1]) - outer(end[1:-1], half[1:-1])
    return Linearised(
        cost=float(np.square(steps).sum()) / 2,
        gradient=pairs.gradient(by_first[1:] + by_last[:-1]),
        diagonal=pairs.blocks(diagonal),
        coupling=pairs.blocks(coupling) if len(coupling) else None,
    )
