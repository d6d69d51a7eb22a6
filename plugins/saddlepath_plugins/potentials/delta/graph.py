"""Structures as the surface's network sees them: pairs of atoms, their lengths and directions."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from ase.data import covalent_radii

from saddlepath_core.arrays import Array, Indices
from saddlepath_core.geometry.bonds import distances
from saddlepath_core.reaction import System
from saddlepath_plugins.networks.backend import Tensor
from saddlepath_plugins.networks.messages import FIXED

REACH = 2.1  # Å beyond the covalent length: across a ring, or a bond that is about to form
STATES = 3  # positive charge, negative charge, and pairs of unpaired electrons

_CENTRES = np.log([0.76, 0.84, 0.92, 1.0, 1.09, 1.2, 1.33, 1.49, 1.68, 1.92, 2.25, 2.7, 3.4])
_SHARPNESS = 0.8 / np.gradient(_CENTRES)  # the Gaussians overlap widely, which keeps Δ smooth
RADIAL = len(_CENTRES) + 1
_SHORTEST = 0.6  # of the covalent length; nearer, xTB's repulsion is left to itself


def _quadrupoles() -> Array:
    """Traceless matrices Q, for which uQu are the real harmonics of degree 2."""
    forms = np.zeros((5, 3, 3))
    for k, (i, j) in enumerate([(0, 1), (1, 2), (0, 2)]):
        forms[k, i, j] = forms[k, j, i] = 3**0.5 / 2
    forms[3], forms[4] = np.diag([-0.5, -0.5, 1]), np.diag([1, -1, 0]) * 3**0.5 / 2
    return forms.reshape(15, 3).T


class Basis(NamedTuple):
    """The constants of `describe_pairs`, as arrays of its library."""

    centres: Tensor
    sharpness: Tensor
    quadrupoles: Tensor
    axes: Tensor
    parity: Tensor


BASIS = Basis(
    *(e.astype("f") for e in (_CENTRES, _SHARPNESS, _quadrupoles(), np.eye(3), FIXED["parity"]))
)


class Graph(NamedTuple):
    """Several structures as one. Edges are the pairs, and then the pairs reversed."""

    numbers: Tensor
    owners: Tensor
    """The structure of each atom."""
    states: Tensor
    """(structures, STATES)."""
    receivers: Tensor
    senders: Tensor
    radial: Tensor
    """(pairs, RADIAL), as is the next: its derivative by the length."""
    radial_slopes: Tensor
    fades: Tensor
    """(pairs, 1), as is the next: from 1 for a bond to 0 at the end of the reach."""
    fade_slopes: Tensor
    harmonics: Tensor
    """(edges, HARMONICS), of the edge's direction."""
    jacobian: Tensor
    """(pairs, 1 + HARMONICS, 3): of the length and the harmonics, by the sender's position."""


def state(system: System) -> tuple[int, int, int]:
    """A doublet is told by its geometry. Two radicals far apart then add up exactly."""
    return max(system.charge, 0), max(-system.charge, 0), (system.multiplicity - 1) // 2


def near_pairs(numbers: Indices, positions: Array) -> Indices:
    """(pairs, 2): those within reach."""
    reach = covalent_radii[numbers] + REACH / 2
    both = np.array(np.nonzero(distances(positions) < reach + reach[:, None]))
    pairs: Indices = both[:, both[0] < both[1]].T
    return pairs


def build_graph(systems: Sequence[System], frames: Sequence[Array]) -> Graph:
    numbers, positions = np.concatenate([s.numbers for s in systems]), np.concatenate(frames)
    pairs, start = [], 0
    for system, frame in zip(systems, frames, strict=True):
        pairs.append(near_pairs(system.numbers, frame) + start)
        start += len(frame)
    return Graph(
        numbers,
        np.repeat(np.arange(len(frames)), [len(frame) for frame in frames]),
        np.array([state(system) for system in systems], "f"),
        *describe_pairs(np, BASIS, positions, covalent_radii[numbers], *np.concatenate(pairs).T),
    )


def describe_pairs(
    xp: Any, basis: Basis, positions: Tensor, radii: Tensor, first: Tensor, second: Tensor
) -> tuple[Tensor, ...]:
    """The fields of a `Graph` from `receivers` on. `xp` is numpy or torch."""
    offsets = xp.asarray(positions[second] - positions[first], dtype=xp.float32)
    covalent = xp.asarray(radii[first] + radii[second], dtype=xp.float32)[:, None]
    lengths = xp.sqrt(xp.linalg.vecdot(offsets, offsets))[:, None].clip(min=1e-3)
    beyond = ((lengths - covalent) / REACH).clip(0, 1)
    left = 1 - beyond * beyond * beyond  # cubed, it has two continuous derivatives at both ends
    harmonics, jacobian = _directions(xp, basis, offsets / lengths, lengths[..., None])
    radial, radial_slopes = _radial(xp, basis, lengths / covalent)
    return (
        xp.concatenate([first, second]),
        xp.concatenate([second, first]),
        radial,
        radial_slopes / covalent,
        left * left * left,
        -9 / REACH * (left * beyond) ** 2,
        xp.concatenate([harmonics, basis.parity * harmonics]),
        jacobian,
    )


def _radial(xp: Any, basis: Basis, stretch: Tensor) -> tuple[Tensor, Tensor]:
    """Gaussians in the logarithm of the stretch, and that itself; and their slopes."""
    steep = stretch**7
    softened = steep * stretch + _SHORTEST**8
    log, log_slope = xp.log(softened) / 8, steep / softened
    offsets = (log - basis.centres) * basis.sharpness
    values = xp.exp(-(offsets * offsets).clip(max=30))  # denormals would slow all down
    slopes = offsets * values * (-2 * log_slope * basis.sharpness)
    return xp.concatenate([values, 3 * log - 1], 1), xp.concatenate([slopes, 3 * log_slope], 1)


def _directions(xp: Any, basis: Basis, units: Tensor, lengths: Tensor) -> tuple[Tensor, Tensor]:
    turned = (units @ basis.quadrupoles).reshape(-1, 5, 3)
    harmonics = xp.concatenate([units, xp.linalg.vecdot(turned, units[:, None])], 1)
    along = harmonics[..., None] * units[:, None]
    turning = (basis.axes - along[:, :3]) / lengths, (turned - along[:, 3:]) * (2 / lengths)
    return harmonics, xp.concatenate([units[:, None], *turning], 1)
