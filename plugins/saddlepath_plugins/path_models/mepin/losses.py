"""The geodesic, arc-length and MaxFlux losses.

All three measure a path's length in the geodesic's scaled distances q. In Cartesian coordinates a
turning methyl group would take up most of the path, and the barrier would slip between the images.
"""

from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from saddlepath_core.arrays import Array
from saddlepath_core.geometry.scaled_distances import LONG_RANGE, SHORT_RANGE
from saddlepath_core.geometry.spline import spline_weights
from saddlepath_plugins.path_models.mepin.batch import Batch

_FRICTION = 0.01  # Å⁻²; the weight of Cartesian motion, which distances alone may not see
_TIME_STEP = 0.02  # of the differences that give q̇ and q̈
_TINY = 1e-4  # of |q̇|²: a path that stands still has no direction


@dataclass(frozen=True, eq=False)
class Paths:
    """A batch of predicted paths."""

    batch: Batch
    frames: Tensor
    """(atoms, knots, 3)."""

    def positions(self, t: Array) -> Tensor:
        """(atoms, images, 3), from each reaction's own times (reactions, images)."""
        weights = spline_weights(np.linspace(0, 1, self.frames.shape[1]), t)
        return self.frames.new_tensor(weights)[self.batch.reaction] @ self.frames

    def coordinates(self, positions: Tensor) -> Tensor:
        """q, as (edges, images)."""
        ratio = self.batch.measure(positions)[0] / self.batch.covalent
        return (SHORT_RANGE * (1 - ratio)).exp() + LONG_RANGE / ratio

    def over_atoms(self, values: Tensor) -> Tensor:
        """(reactions, images), from (atoms, images)."""
        sums = values.new_zeros(len(self.batch.sizes), values.shape[1])
        return sums.index_add(0, self.batch.reaction, values)

    def over_pairs(self, values: Tensor) -> Tensor:
        """(reactions, images), from (edges, images). Each pair has two edges."""
        return self.over_atoms(self.batch.graph.collect(values)) / 2

    def squared_speeds(self) -> Tensor:
        """|q̇|², with a little of |ẋ|², over each half of each spline piece."""
        steps = 2 * (self.frames.shape[1] - 1)
        positions = self.positions(
            np.tile(np.linspace(0, 1, steps + 1), (len(self.batch.sizes), 1))
        )
        internal = self.over_pairs(self.coordinates(positions).diff(dim=1).square())
        cartesian = self.over_atoms(positions.diff(dim=1).square().sum(dim=-1))
        return (internal + _FRICTION * cartesian) * steps**2 + _TINY


def geodesic_loss(squared_speeds: Tensor) -> Tensor:
    """√∫ |q̇|² dt. The root keeps a few paths with clashes from drowning the others."""
    return squared_speeds.mean(dim=1).sqrt().mean()


def arc_loss(squared_speeds: Tensor) -> Tensor:
    """Zero for a constant speed: the variance of log |q̇| along the path."""
    return (squared_speeds.log() / 2).var(dim=1).mean()


def flux_surrogate(
    paths: Paths, t: Array, gradients: Tensor, shares: Tensor, beta: float
) -> Tensor:
    """A number whose gradient is that of the MaxFlux loss, (1/β) log ∫ exp(βU) |q̇| dt.

    `gradients` (atoms, images, 3) holds ∇U at the times `t`, and `shares` (reactions, images) each
    image's part of the integral. Integrated by parts, the loss changes by the sum of

        share · (∇U·δx − (U̇ q̇ + q̈⊥/β)·δq / |q̇|²).

    Sliding along the path drops out at each image, not just on average, so a few images suffice.
    """
    around = paths.positions(np.concatenate([t - _TIME_STEP, t, t + _TIME_STEP], axis=1))
    earlier, here, later = around.chunk(3, dim=1)
    q_earlier, q, q_later = paths.coordinates(around).chunk(3, dim=1)
    owners = paths.batch.reaction[paths.batch.graph.senders]
    with torch.no_grad():
        rate = (q_later - q_earlier) / (2 * _TIME_STEP)
        turn = (q_later - 2 * q + q_earlier) / _TIME_STEP**2
        squared_speed = paths.over_pairs(rate.square()) + _TINY
        turn -= rate * (paths.over_pairs(rate * turn) / squared_speed)[owners]
        slope = paths.over_atoms((gradients * (later - earlier)).sum(dim=-1)) / (2 * _TIME_STEP)
        pull = (slope[owners] * rate + turn / beta) / squared_speed[owners]
    work = paths.over_atoms((gradients * here).sum(dim=-1)) - paths.over_pairs(pull * q)
    return (shares * work).sum(dim=1).mean()
