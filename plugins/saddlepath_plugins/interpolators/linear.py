"""The straight line in Cartesian coordinates."""

import numpy as np

from saddlepath_core.geometry.spline import SplinePath
from saddlepath_core.hooks import NoOptions
from saddlepath_core.interfaces.path import Interpolator, ReactionPath
from saddlepath_core.reaction import Reaction


class Linear(Interpolator):
    def __init__(self, options: NoOptions) -> None:
        pass

    def path(self, reaction: Reaction, variant: int = 0) -> ReactionPath:
        return SplinePath(np.stack([reaction.reactant, reaction.product]))
