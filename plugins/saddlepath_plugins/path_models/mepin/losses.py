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
        """q as (edges + 3 atoms, images). Each pair has two edges, so each counts half."""
        ratio = self.batch.measure(positions)[0] / self.batch.covalent
        scaled = (SHORT_RANGE * (1 - ratio)).exp() + LONG_RANGE / ratio
        return torch.cat([scaled * 0.5**0.5, positions.mT.flatten(0, 1) * _FRICTION**0.5])

    def owners(self) -> Tensor:
        """The reaction of each coordinate."""
        reaction = self.batch.reaction
        return torch.cat([reaction[self.batch.graph.senders], reaction.repeat_interleave(3)])

    def dot(self, first: Tensor, second: Tensor) -> Tensor:
        """(reactions, images), from two sets of coordinates."""
        return self.total(first * second, self.owners())

    def total(self, values: Tensor, owners: Tensor) -> Tensor:
        sums = values.new_zeros(len(self.batch.sizes), values.shape[1])
        return sums.index_add(0, owners, values)

    def squared_speeds(self) -> Tensor:
        """|q̇|² over each half of each spline piece."""
        steps = 2 * (self.frames.shape[1] - 1)
        t = np.tile(np.linspace(0, 1, steps + 1), (len(self.batch.sizes), 1))
        rates = self.coordinates(self.positions(t)).diff(dim=1) * steps
        return self.dot(rates, rates) + _TINY


def geodesic_loss(squared_speeds: Tensor) -> Tensor:
    """log ∫ |q̇|² dt. The logarithm keeps a few paths with clashes from drowning the others."""
    return squared_speeds.mean(dim=1).log().mean()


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
    reaction, owners = paths.batch.reaction, paths.owners()
    with torch.no_grad():
        rate = (q_later - q_earlier) / (2 * _TIME_STEP)
        turn = (q_later - 2 * q + q_earlier) / _TIME_STEP**2
        squared_speed = paths.dot(rate, rate) + _TINY
        turn -= rate * (paths.dot(rate, turn) / squared_speed)[owners]
        slope = paths.total((gradients * (later - earlier)).sum(-1), reaction) / (2 * _TIME_STEP)
        pull = (slope[owners] * rate + turn / beta) / squared_speed[owners]
    work = paths.total((gradients * here).sum(dim=-1), reaction) - paths.dot(pull, q)
    return (shares * work).sum(dim=1).mean()
