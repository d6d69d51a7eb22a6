"""Image-dependent pair potential (Smidstrup et al., J. Chem. Phys. 140, 214106, 2014)."""

import numpy as np

from saddlepath_core.geometry.bonds import distances
from saddlepath_core.geometry.spline import SplinePath
from saddlepath_core.interfaces.path import Interpolator, ReactionPath
from saddlepath_core.reaction import Reaction
from saddlepath_plugins.interpolators.chain import fit_distances
from saddlepath_plugins.interpolators.nudge import bowed_line
from saddlepath_plugins.interpolators.options import ChainOptions

_FRICTION = 1e-2
_TOLERANCE = 1e-3


class Idpp(Interpolator):
    """Fits each frame to linearly interpolated distances, weighted by 1/r⁴."""

    def __init__(self, options: ChainOptions) -> None:
        self._segments = options.segments

    def path(self, reaction: Reaction, variant: int = 0) -> ReactionPath:
        t = np.linspace(0, 1, self._segments + 1)[1:-1, None, None]
        targets = (1 - t) * distances(reaction.reactant) + t * distances(reaction.product)
        weights = (targets + np.eye(len(reaction.reactant))) ** -4
        frames = bowed_line(reaction, self._segments, variant)
        return SplinePath(fit_distances(frames, targets, weights, _FRICTION, _TOLERANCE))
