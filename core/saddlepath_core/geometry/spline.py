"""A smooth path through a few structures."""

import numpy as np
from numpy.typing import ArrayLike

from saddlepath_core.arrays import Array
from saddlepath_core.interfaces.path import ReactionPath


def spline_weights(knots: Array, t: ArrayLike, derivative: bool = False) -> Array:
    """(*t.shape, knots): the natural cubic spline at t is these weights times the knots' values."""
    count = len(knots)
    widths = np.diff(knots)
    values = np.eye(count)
    curvatures = np.zeros((count, count))
    if count > 2:
        inner = widths[1:-1]
        system = np.diag(2 * (widths[:-1] + widths[1:])) + np.diag(inner, 1) + np.diag(inner, -1)
        slopes = np.diff(values, axis=0) / widths[:, None]
        curvatures[1:-1] = np.linalg.solve(system, 6 * np.diff(slopes, axis=0))

    t = np.asarray(t, dtype=float)
    piece = np.clip(np.searchsorted(knots, t, side="right") - 1, 0, count - 2)
    width = widths[piece][..., None]
    after = (t - knots[piece])[..., None] / width
    before = 1 - after
    left, right = curvatures[piece] * width / 6, curvatures[piece + 1] * width / 6
    weights: Array
    if derivative:
        weights = (values[piece + 1] - values[piece]) / width
        weights += (1 - 3 * before**2) * left + (3 * after**2 - 1) * right
    else:
        weights = before * values[piece] + after * values[piece + 1]
        weights += width * ((before**3 - before) * left + (after**3 - after) * right)
    return weights


class SplinePath(ReactionPath):
    """The natural cubic spline through `frames`, evenly spaced in t unless `knots` are given."""

    def __init__(self, frames: Array, knots: Array | None = None, top: float | None = None) -> None:
        self.frames = frames
        self.knots = np.linspace(0, 1, len(frames)) if knots is None else knots
        self.top = top

    def positions(self, t: ArrayLike) -> Array:
        return np.tensordot(spline_weights(self.knots, t), self.frames, axes=1)

    def velocity(self, t: ArrayLike) -> Array:
        return np.tensordot(spline_weights(self.knots, t, derivative=True), self.frames, axes=1)
